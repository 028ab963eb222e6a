import { types } from "node:util";
import { type FormatName, type Received, VerificationError, wireFormats } from "#wire";

export interface VerifyOptions {
  /** The subscription's secret or its public key (`whpk_…`), or several while one replaces another. */
  secret: string | readonly string[] | undefined;
  /** The subscription's format. A request never chooses how it is checked. Default: `standard`. */
  format?: FormatName;
  /** For `standard`: false when the subscription sends the data alone. */
  envelope?: boolean;
  /** How far the timestamp may be from now. Default: 300, and no limit for `plain`, which does not sign it. */
  toleranceSeconds?: number;
  /** The clock, in milliseconds since the epoch. */
  now?: () => number;
}

export interface RawRequest {
  headers: { get(name: string): string | null } | Record<string, string | string[] | undefined>;
  /** The body as it arrived, before any JSON parser. */
  body: Uint8Array | ArrayBuffer | string;
}

export interface WebhookEvent<Data = unknown> {
  /** The same on every attempt: the value to deduplicate on. */
  id: string;
  /** Undefined for `standard` without its envelope, which carries no type. */
  type: string | undefined;
  data: Data;
  /** The whole body as text, for numbers that JSON.parse would round. */
  body: string;
}

export type Verifier<Data = unknown> = (request: RawRequest) => WebhookEvent<Data>;

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Checks one request and answers its event, or throws a VerificationError. */
export function verify<Data = unknown>(request: RawRequest, options: VerifyOptions): WebhookEvent<Data> {
  return createVerifier<Data>(options)(request);
}

/** Like `verify`, but a bad secret or option fails here, at start, and not on the first request. */
export function createVerifier<Data = unknown>(options: VerifyOptions): Verifier<Data> {
  const { secret = "", format: name = "standard", envelope = true, now = Date.now } = options;
  if (!Object.hasOwn(wireFormats, name)) {
    throw new TypeError(`format must be one of ${Object.keys(wireFormats).join(", ")}.`);
  }
  const format = wireFormats[name];
  const { toleranceSeconds = format.signsTimestamp ? 300 : Number.POSITIVE_INFINITY } = options;
  if (!(toleranceSeconds >= 0)) throw new TypeError("toleranceSeconds must be a number, 0 or more.");
  // A secret read from a file often has a byte-order mark or a line ending, and no secret holds either.
  const secrets = [secret].flat().map((text) => `${text ?? ""}`.trim());
  if (secrets.length === 0 || secrets.includes("")) {
    throw new VerificationError(
      "malformed-secret",
      "A secret is missing or empty. Check the variable or file that should hold the subscription's secret.",
    );
  }
  const authenticate = format.authenticator(secrets);

  return (request) => {
    const received = { header: headerReader(request.headers), body: rawBytes(request.body) };
    refuseOtherFormats(received, name);
    const { eventId, timestamp } = authenticate(received);
    requireFresh(Math.floor(now() / 1000) - Math.floor(timestamp), toleranceSeconds);
    const { text, json } = parse(received.body);
    const { type, data } = format.unwrap(json, received, eventId, envelope);
    return { id: eventId, type, data: data as Data, body: text };
  };
}

function headerReader(headers: RawRequest["headers"]): Received["header"] {
  if (typeof headers.get === "function") return (name) => (headers as Headers).get(name) ?? undefined;
  const values = headers as Record<string, string | string[] | undefined>;
  const anyCase = (name: string): string =>
    Object.keys(values).find((key) => key.toLowerCase() === name) ?? name;
  return (name) => {
    const value = values[name] ?? values[anyCase(name)];
    return (Array.isArray(value) ? value.join(" ") : value?.toString()) || undefined;
  };
}

function rawBytes(body: unknown): Uint8Array {
  if (types.isUint8Array(body)) return body;
  if (types.isArrayBuffer(body)) return new Uint8Array(body);
  if (typeof body === "string") return Buffer.from(body);
  throw new VerificationError(
    "body-not-raw",
    "The body is not raw bytes or text: it was parsed, or never read. Pass it as it arrived, before any JSON parser.",
  );
}

function refuseOtherFormats(received: Received, expected: FormatName): void {
  const isSignedAs = (name: string): boolean =>
    wireFormats[name as FormatName].signatureHeaders.some(received.header);
  if (isSignedAs(expected)) return;
  const signedAs = Object.keys(wireFormats).find(isSignedAs);
  if (!signedAs) return;
  throw new VerificationError(
    "wrong-format",
    `The request has the headers of format ${signedAs}, and this receiver expects ${expected}. Give it the subscription's format.`,
  );
}

function requireFresh(ageSeconds: number, toleranceSeconds: number): void {
  if (Math.abs(ageSeconds) <= toleranceSeconds) return;
  throw new VerificationError(
    "stale-timestamp",
    `The timestamp is ${Math.abs(ageSeconds)} s in the ${ageSeconds > 0 ? "past" : "future"}, and ${toleranceSeconds} s is allowed. ` +
      "Check both machines' clocks; if they agree, this is an old request sent again.",
  );
}

function parse(body: Uint8Array): { text: string; json: unknown } {
  try {
    const text = utf8.decode(body);
    return { text, json: JSON.parse(text) };
  } catch {
    throw new VerificationError(
      "malformed-body",
      "The signature matches, but the body is not JSON in UTF-8.",
    );
  }
}
