import type { IncomingMessage } from "node:http";
import { Problem } from "@weave-outbox/core";
import { RawJson } from "@weave-outbox/core/json";
import getRawBody from "raw-body";
import { parseBody } from "./input.ts";

type Request = IncomingMessage & { body?: unknown };

const remedy = "Mount Weave's handler before the application's body parsers, such as express.json().";

/** The request's JSON. If an application's own parser has read the body already, it comes from what that left. */
export async function readBody(request: Request, limit: number): Promise<unknown> {
  const { "content-length": length, "content-type": type = "" } = request.headers;
  if (!request.readableEnded && !request.readableDidRead)
    return parseBody(await getRawBody(request, { length, limit }));

  const { body } = request;
  if (length === "0") return parseBody(undefined);
  if (Buffer.isBuffer(body)) return parseBody(within(limit, body));
  if (typeof body !== "object" || !/^application\/json\b/i.test(type))
    throw new Problem("WV-INTERNAL", `Another parser has read this request's body. ${remedy}`);
  const parsed = parseBody(within(limit, Buffer.from(JSON.stringify(body))));
  // Parsing has rounded large numbers, and nothing shows whether it did.
  if (holdsExactText(parsed)) {
    const message = `Another parser has read this request's body, so its data cannot be stored exactly as it was sent. ${remedy}`;
    throw new Problem("WV-INTERNAL", message);
  }
  return parsed;
}

function within(limit: number, body: Buffer): Buffer {
  if (body.length > limit) throw Object.assign(new Error("The body is too large."), { statusCode: 413 });
  return body;
}

function holdsExactText(value: unknown): boolean {
  if (value instanceof RawJson) return true;
  return typeof value === "object" && value !== null && Object.values(value).some(holdsExactText);
}
