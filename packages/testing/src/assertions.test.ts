import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { assertEmitted, assertNotEmitted } from "./assertions.ts";

const event = (type, data, more = {}) => ({
  id: type,
  scope: "t/p/e",
  type,
  data,
  idempotencyKey: null,
  orderingKey: null,
  tags: [],
  ...more,
});
const at = new Date(0);
const placed = event("order.placed", { id: 1 });
const paid = event(
  "order.paid",
  { id: 1, at: at.toJSON(), lines: [{ sku: "a", n: 2 }] },
  { tags: ["a", "b"] },
);

test.each([
  { type: "order.paid" },
  { data: { lines: [{ sku: "a" }] } },
  { data: { at } },
  { data: { at: expect.any(String), secret: undefined } },
  { data: runInNewContext("({ lines: [{ n: 2 }] })") },
  { tags: ["b", "a"], idempotencyKey: null },
  { tags: expect.arrayContaining(["b"]) },
])("%o finds its event", (expected) => {
  expect(assertEmitted([placed, paid], expected)).toBe(paid);
  expect(() => assertNotEmitted([placed, paid], expected)).toThrow("but found 1:\n  - order.paid");
});

test.each([
  { type: "order" },
  { data: { id: "1" } },
  { data: { id: undefined } },
  { data: { lines: [] } },
  { data: { lines: {} } },
  { data: { constructor: expect.anything() } },
  { data: null },
  { data: new Map() },
  { tags: ["a"] },
  { scope: "t/p/other" },
])("%o finds none", (expected) => {
  assertNotEmitted([placed, paid], expected);
  expect(() => assertEmitted([placed, paid], expected)).toThrow("but found only:");
});

test("a failure shows what there was instead, the nearest first and with its differences", () => {
  expect(() =>
    assertEmitted([placed, event("order.paid", { id: 2 })], { type: "order.paid", data: { id: 1 } }),
  ).toThrow(`Expected one event that matches { type: 'order.paid', data: { id: 1 } }, but found only:
  - order.paid { id: 2 }
      data.id is 2, not 1
  - order.placed { id: 1 }`);
  expect(() => assertEmitted([], { type: "a" })).toThrow("no events at all");
  expect(() => assertNotEmitted(Array(25).fill(placed))).toThrow(
    /^Expected no event, but found 25:.*and 5 more$/s,
  );
});

test("an event that was emitted twice is a failure", () => {
  expect(() => assertEmitted([paid, paid], { type: "order.paid" })).toThrow("but found 2:");
});

test.each([
  [Promise.resolve([paid]), {}, "must be a list of events"],
  [[paid], "order.paid", "must describe an event"],
  [[paid], { idempotency_key: "k" }, "has no idempotency_key"],
  [[paid], { type: undefined }, "type is undefined"],
  [[{ id: "1", type: "a", data: 1 }], { tags: ["a"] }, "is not told an event's tags"],
])("a mistake in the call is refused, and does not pass as no match (%#)", (events, expected, message) => {
  expect(() => assertNotEmitted(events, expected)).toThrow(message);
});
