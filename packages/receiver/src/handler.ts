import { type VerificationCode, VerificationError } from "#wire";
import { createVerifier, type VerifyOptions, type WebhookEvent } from "./verify.ts";

export interface HandlerOptions<Data = unknown> extends VerifyOptions {
  /** Writes the event down durably. The sender gets a 204 when this resolves, and a 500 if it throws. */
  accept(event: WebhookEvent<Data>): unknown;
  /** Default: 2 MiB, which holds the largest event and its envelope. */
  maxBodyBytes?: number;
  /** An `accept` that takes longer is reported to `onError`, and still acknowledged. Default: 2,000. */
  slowAcceptMs?: number;
  /** Hears of each refused request and each failed or slow `accept`. Default: console.error. */
  onError?(error: unknown): void;
}

export type Handler = (request: Request) => Promise<Response>;

const statusByCode: Record<VerificationCode, number> = {
  "malformed-secret": 500,
  "body-not-raw": 500,
  "wrong-format": 401,
  "missing-header": 401,
  "malformed-header": 401,
  "bad-signature": 401,
  "stale-timestamp": 401,
  "event-id-mismatch": 401,
  "malformed-body": 400,
  "body-too-large": 413,
};

/** A Fetch API handler that acknowledges only what was verified, parsed and accepted. */
export function createHandler<Data = unknown>(options: HandlerOptions<Data>): Handler {
  const { accept, maxBodyBytes = 2 ** 21, slowAcceptMs = 2_000, onError = console.error } = options;
  if (typeof accept !== "function") throw new TypeError("accept must be a function that stores the event.");
  const verify = createVerifier<Data>(options);

  return async (request) => {
    if (request.method !== "POST") return new Response(null, { status: 405, headers: { allow: "POST" } });
    try {
      const event = verify({ headers: request.headers, body: await readBody(request, maxBodyBytes) });
      const started = performance.now();
      await accept(event);
      const elapsedMs = Math.round(performance.now() - started);
      if (elapsedMs > slowAcceptMs) {
        onError(
          new Error(
            `accept took ${elapsedMs} ms, and the sender waited. Call inbox.store there, and do the work in inbox.processNext.`,
          ),
        );
      }
      return new Response(null, { status: 204 });
    } catch (error) {
      onError(error);
      return error instanceof VerificationError
        ? Response.json({ code: error.code, message: error.message }, { status: statusByCode[error.code] })
        : Response.json({ code: "not-accepted", message: "The event was not stored." }, { status: 500 });
    }
  };
}

async function readBody(request: Request, maxBytes: number): Promise<Uint8Array> {
  if (request.bodyUsed) {
    throw new VerificationError(
      "body-not-raw",
      "Something read the body before this handler. Mount the handler ahead of any body parser.",
    );
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  // Cancelling the stream would close the socket before the refusal is sent.
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    bytes += chunk.length;
    if (bytes > maxBytes) {
      throw new VerificationError("body-too-large", `The body is larger than maxBodyBytes, ${maxBytes}.`);
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
