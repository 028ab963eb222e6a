import { AssertionError } from "node:assert";
import { inspect } from "node:util";
import { type Difference, differences, isMatcher } from "./matching.ts";

/** The fields that an event must have. Those that are left out may be anything. */
export interface ExpectedEvent {
  id?: string;
  scope?: string;
  type?: string;
  /** An object needs only the fields that matter, at any depth. */
  data?: unknown;
  idempotencyKey?: string | null;
  orderingKey?: string | null;
  /** All its tags, in any order. */
  tags?: readonly string[];
}

/** An event as it was emitted, or as a receiver got it. */
type AnyEvent = { id: string; type: string | undefined; data: unknown };

const fields = ["id", "scope", "type", "data", "idempotencyKey", "orderingKey", "tags"];
const mostShown = 20;

/** Throws unless exactly one of the events matches, and returns that one. */
export function assertEmitted<Event extends AnyEvent>(
  events: readonly Event[],
  expected: ExpectedEvent,
): Event {
  const [match, ...others] = matching(events, expected);
  if (match && others.length === 0) return match;
  const wanted = `Expected one event that matches ${show(expected)}`;
  const message = match
    ? `${wanted}, but found ${others.length + 1}:${list([match, ...others], expected)}`
    : events.length > 0
      ? `${wanted}, but found only:${list(events, expected)}`
      : `${wanted}, but there were no events at all.`;
  throw new AssertionError({ message, stackStartFn: assertEmitted });
}

/** Throws if any of the events matches. With nothing to match, it throws if there is any event. */
export function assertNotEmitted(events: readonly AnyEvent[], expected: ExpectedEvent = {}): void {
  const matches = matching(events, expected);
  if (matches.length === 0) return;
  const which = Object.keys(expected).length > 0 ? ` that matches ${show(expected)}` : "";
  const message = `Expected no event${which}, but found ${matches.length}:${list(matches, expected)}`;
  throw new AssertionError({ message, stackStartFn: assertNotEmitted });
}

/** Refuses what could never match, since assertNotEmitted would then pass whatever had happened. */
function matching<Event extends AnyEvent>(events: readonly Event[], expected: ExpectedEvent): Event[] {
  if (!Array.isArray(events)) {
    throw new TypeError("The first argument must be a list of events, such as `await emitted(tx)`.");
  }
  if (typeof expected !== "object" || expected === null) {
    throw new TypeError('The second argument must describe an event, such as { type: "order.paid" }.');
  }
  for (const [field, value] of Object.entries(expected)) {
    if (!fields.includes(field))
      throw new TypeError(`An event has no ${field}. It has ${fields.join(", ")}.`);
    if (value === undefined)
      throw new TypeError(`The expected ${field} is undefined. Give it, or leave it out.`);
    if (events.some((event) => !(field in event))) {
      throw new TypeError(`A receiver is not told an event's ${field}. Match its id, type or data.`);
    }
  }
  return events.filter((event) => compare(event, expected).length === 0);
}

function compare(event: AnyEvent, expected: ExpectedEvent): Difference[] {
  return Object.entries(expected).flatMap(([field, value]) => {
    const actual = event[field as keyof AnyEvent];
    return field === "tags" && Array.isArray(value) && !value.some(isMatcher)
      ? differences((actual as string[]).toSorted(), [...new Set(value)].sort(), field)
      : differences(actual, value, field);
  });
}

/** Events of the expected type come first, each with the ways in which it differs. */
function list(events: readonly AnyEvent[], expected: ExpectedEvent): string {
  const described = events.map((event) => {
    const found = compare(event, expected);
    const isNear = !found.some(({ path }) => path === "type");
    const notes = (isNear ? found : []).map(
      ({ path, actual, expected }) => `\n      ${path} is ${show(actual)}, not ${show(expected)}`,
    );
    return { isNear, text: `\n  - ${event.type} ${show(event.data)}${notes.join("")}` };
  });
  const shown = described.sort((a, b) => Number(b.isNear) - Number(a.isNear)).slice(0, mostShown);
  const rest = events.length > mostShown ? `\n  and ${events.length - mostShown} more` : "";
  return shown.map(({ text }) => text).join("") + rest;
}

function show(value: unknown): string {
  return inspect(value, { depth: 6, breakLength: Infinity, compact: true, maxStringLength: 200 });
}
