import type { IncomingHttpHeaders } from "node:http";
import type { FailureReason } from "@weave-outbox/core";
import type { Dispatcher } from "undici";
import type { Connection } from "./connection-pool.ts";
import { ConnectFailure } from "./guarded-connector.ts";

export interface Post {
  origin: string;
  path: string;
  /** Name, value, name, value. */
  headers: string[];
  body: Buffer;
  timeoutMs: number;
  /** Asked once a new socket has opened, since that can take long enough for the answer to change. */
  stillAllowed?: () => Promise<boolean>;
}

export type PostResult =
  | { kind: "answered"; status: number; retryAfter: string | undefined }
  | { kind: "failed"; reason: FailureReason }
  /** Nothing was written, and not through the receiver's fault. */
  | { kind: "withheld" }
  /** Stopped by shutdown, at an unknown point. */
  | { kind: "cancelled" };

const maxResponseBytes = 1_024;
// The status is the whole answer. The body is read only so that the socket can be used again.
const responseBodyGraceMs = 250;
const resetCodes = new Set(["UND_ERR_SOCKET", "ECONNRESET", "EPIPE", "ETIMEDOUT"]);

/** One POST on one connection. It ends exactly once, within its time. */
export class Exchange implements Dispatcher.DispatchHandler {
  #onEnd: ((result: PostResult, reusable: boolean) => void) | undefined;
  #timer: NodeJS.Timeout;
  readonly #deadline: number;
  #answer: PostResult | undefined;
  #responseBytes = 0;
  #asking = false;

  constructor(timeoutMs: number, onEnd: (result: PostResult, reusable: boolean) => void) {
    this.#onEnd = onEnd;
    this.#deadline = performance.now() + timeoutMs;
    this.#timer = setTimeout(() => {
      this.cutOff(this.#asking ? { kind: "withheld" } : { kind: "failed", reason: "timeout" });
    }, timeoutMs);
  }

  start(connection: Connection, { path, headers, body, stillAllowed }: Post): void {
    connection.onOpened =
      stillAllowed &&
      (async () => {
        this.#asking = true;
        if (!(await stillAllowed())) this.cutOff({ kind: "withheld" });
        this.#asking = false;
      });
    connection.client.dispatch({ method: "POST", path, headers, body }, this);
  }

  /** Ends the exchange and its socket. An answer that has already come stands. */
  cutOff(result: PostResult): void {
    this.#end(this.#answer ?? result, false);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    // A frozen process can get here before its overdue timer fires.
    if (performance.now() < this.#deadline) return;
    this.cutOff({ kind: "withheld" });
    controller.abort(new Error("past the deadline"));
  }

  onResponseStart(_controller: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    const retryAfter = headers["retry-after"];
    this.#answer = {
      kind: "answered",
      status,
      retryAfter: typeof retryAfter === "string" ? retryAfter : undefined,
    };
    if (status === 204 || headers["content-length"] === "0") return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.cutOff({ kind: "failed", reason: "timeout" }), responseBodyGraceMs);
  }

  onResponseData(_controller: unknown, chunk: Buffer): void {
    this.#responseBytes += chunk.length;
    if (this.#responseBytes > maxResponseBytes) this.cutOff({ kind: "failed", reason: "protocol" });
  }

  onResponseEnd(): void {
    this.#end(this.#answer ?? { kind: "failed", reason: "protocol" }, true);
  }

  onResponseError(_controller: unknown, error: NodeJS.ErrnoException): void {
    this.cutOff({ kind: "failed", reason: reasonFor(error) });
  }

  #end(result: PostResult, reusable: boolean): void {
    const onEnd = this.#onEnd;
    this.#onEnd = undefined;
    clearTimeout(this.#timer);
    onEnd?.(result, reusable);
  }
}

function reasonFor(error: NodeJS.ErrnoException): FailureReason {
  if (error instanceof ConnectFailure) return error.reason;
  if (error.code?.startsWith("ERR_SSL_")) return "tls";
  return resetCodes.has(error.code ?? "") ? "reset" : "protocol";
}
