import { dataText, RawJson, stringifyKeepingData } from "#core/json";
import { type OperationName, routes } from "#core/routes";
import { WeaveUsageError } from "./errors.ts";
import type { ClientOptions } from "./options.ts";

export type Input = Record<string, unknown>;

export interface Call {
  operation: OperationName;
  id?: string;
  input?: Input;
}

export interface ApiRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string | undefined;
  repeatable: boolean;
}

export function buildRequest(options: ClientOptions, { operation, id, input = {} }: Call): ApiRequest {
  const [method, template, repeatable] = routes[operation];
  const url = apiRoot(options.baseUrl) + fillPath(template, { ...options, id });
  const headers = { accept: "application/json", authorization: bearer(options.token) };
  if (method === "GET" || method === "DELETE") {
    return { method, url: url + queryString(input), headers, body: undefined, repeatable: method === "GET" };
  }
  const events = emittedEvents(operation, input);
  return {
    method,
    url,
    headers: { ...headers, "content-type": "application/json" },
    body: stringifyKeepingData(events ? withExactData(operation, input, events) : input),
    repeatable: events ? events.every((event) => event?.idempotency_key) : repeatable !== undefined,
  };
}

function apiRoot(baseUrl: string): string {
  if (!/^https?:\/\/[^@?#]+$/i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw new WeaveUsageError(
      "The base URL must be an http or https URL with no user name or query, such as http://127.0.0.1:8080.",
    );
  }
  return new URL(baseUrl).href.replace(/\/+$/, "");
}

// Checked here because fetch would quote a malformed header, and so the token, in its error.
function bearer(token: string): string {
  if (!token || /[^!-~]/.test(token)) {
    throw new WeaveUsageError("The token is missing, or holds a space or a character that no token has.");
  }
  return `Bearer ${token}`;
}

type Segment = "tenant" | "project" | "environment" | "id";

function fillPath(template: string, segments: Partial<Record<Segment, string>>): string {
  return template.replace(/\{(\w+)\}/g, (_, segment: Segment) => {
    const value = segments[segment];
    if (!value) throw new WeaveUsageError(`No ${segment} was given, and this call needs one.`);
    // A URL parser would resolve these, escaped or not, and reach another route.
    if (value === "." || value === "..") throw new WeaveUsageError(`The ${segment} cannot be "${value}".`);
    return encodeURIComponent(value);
  });
}

function queryString(input: Input): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(input)) {
    if (value !== undefined && value !== null) query.set(key, String(value));
  }
  return query.size > 0 ? `?${query}` : "";
}

function emittedEvents(operation: OperationName, input: Input): Input[] | undefined {
  if (operation === "emitEvent") return [input];
  return operation === "emitEvents" && Array.isArray(input.events) ? input.events : undefined;
}

function withExactData(operation: OperationName, input: Input, events: Input[]): unknown {
  try {
    const exact = events.map((event) => ({ ...event, data: new RawJson(dataText(event?.data)) }));
    return operation === "emitEvent" ? exact[0] : { ...input, events: exact };
  } catch (cause) {
    throw new WeaveUsageError((cause as Error).message, { cause });
  }
}
