import type { FailureReason } from "@weave-outbox/core";
import type { Connection, Holder } from "./connection.ts";
import type { ConnectionPool } from "./connection-pool.ts";
import type { Borrower } from "./connection-queues.ts";
import { ConnectFailure, LocalFault } from "./failures.ts";
import type { Dialling, GuardedConnector } from "./guarded-connector.ts";
import type { Ending, OutgoingRequest, RequestEnd, ResponseSample } from "./request.ts";
import { requestBytes, requestHead } from "./request-bytes.ts";
import { ResponseReader } from "./response-reader.ts";

/** What all exchanges of a transport share. */
export interface Surroundings {
  pool: ConnectionPool;
  connector: GuardedConnector;
  report(fault: LocalFault): void;
  /** Called once the connection is back in the pool, or closed. */
  onEnd(exchange: Exchange): void;
}

const maxUnwantedBodyBytes = 1_024;
// The status is the whole answer. The body is read only so that the socket can be used again.
const unwantedBodyGraceMs = 250;
const sampledBodyGraceMs = 1_000;
const withheld: Ending = { kind: "withheld" };
const failed = (reason: FailureReason, cause?: string): Ending => ({ kind: "failed", reason, cause });

/** One POST on one connection. It ends exactly once, within its time. */
export class Exchange implements Borrower, Holder {
  readonly request: OutgoingRequest;
  readonly key: string;
  readonly #around: Surroundings;
  readonly #resolve: (end: RequestEnd) => void;
  readonly #response: ResponseReader;
  readonly #queuedAt = performance.now();
  #stage: "waiting" | "opening" | "asking" | "written" | "ended" = "waiting";
  #startedAt = this.#queuedAt;
  #expiresAt = 0;
  #timer: NodeJS.Timeout | undefined;
  #connection: Connection | undefined;
  #dialling: Dialling | undefined;

  constructor(request: OutgoingRequest, around: Surroundings, resolve: (end: RequestEnd) => void) {
    const { network, origin, tls, credentialId = "", maxResponseBytes, sampleBytes } = request;
    this.request = request;
    this.key = `${network} ${origin} ${tls?.id ?? ""} ${credentialId}`;
    this.#around = around;
    this.#resolve = resolve;
    this.#response = new ResponseReader(
      maxResponseBytes ?? sampleBytes ?? maxUnwantedBodyBytes,
      sampleBytes !== undefined,
    );
  }

  start(connection: Connection | undefined): void {
    this.#startedAt = performance.now();
    this.#connection = connection;
    if (!connection) {
      this.#failToOpen(new LocalFault("every connection that the limit on open files allows is in use"));
    } else if (this.#setTimer(this.#startedAt)) {
      connection.holder = this;
      if (connection.isNew) this.#open(connection);
      else this.#ask(connection);
    }
  }

  cancel(): void {
    this.#cutOff(this.#stage === "written" ? { kind: "cancelled" } : withheld);
  }

  onData(connection: Connection, bytes: Buffer): void {
    if (this.#stage !== "written") {
      this.#end(connection.isNew ? failed("protocol") : withheld);
      return;
    }
    const response = this.#response;
    const before = response.progress;
    response.read(bytes);
    if (connection.isNew && response.leavesConnectionReusable) {
      // Some servers close after every response without saying so. One more poll of the socket shows most.
      setImmediate(() => setImmediate(() => this.#finish(connection)));
    } else if (response.isOver) {
      this.#finish(connection);
    } else if (response.progress === "body" && before !== "body" && !this.#wantsBody) {
      const isSampled = this.request.sampleBytes && (response.status ?? 0) >= 300;
      this.#expireIn(
        Math.min(isSampled ? sampledBodyGraceMs : unwantedBodyGraceMs, this.#expiresAt - performance.now()),
      );
    }
  }

  onLost(connection: Connection, error?: NodeJS.ErrnoException): void {
    if (!error) this.#response.end();
    const wasStale = !connection.isNew && this.#response.progress === "nothing";
    if (wasStale && this.#stage !== "written") this.#end(withheld);
    else if (wasStale && this.request.reuse === "any") this.#end({ kind: "dropped" });
    // Under TLS 1.3, a refusal of our certificate comes only after the handshake.
    else this.#cutOff(failed(error?.code?.startsWith("ERR_SSL_") ? "tls" : "reset", error?.code));
  }

  get #wantsBody(): boolean {
    return this.request.maxResponseBytes !== undefined;
  }

  /** Gives the receiver its time from `from`, or ends the exchange if too much of that went on our side. */
  #setTimer(from: number): boolean {
    const { timeoutMs, deadline = Infinity } = this.request;
    const allowedMs = Math.min(timeoutMs, Math.floor(deadline - from));
    if (allowedMs < timeoutMs / 2) {
      this.#withhold();
      return false;
    }
    this.#expiresAt = from + allowedMs;
    this.#expireIn(from === this.#startedAt ? allowedMs : this.#expiresAt - performance.now());
    return true;
  }

  #expireIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(Exchange.#expire, ms, this);
  }

  static #expire(exchange: Exchange): void {
    if (exchange.#stage === "asking") exchange.#withhold();
    else if (exchange.#stage === "opening") exchange.#failToOpen(exchange.#dialling?.onTimeout);
    else exchange.#cutOff(failed("timeout"));
  }

  #open(connection: Connection): void {
    this.#stage = "opening";
    connection
      .open((signal) => {
        this.#dialling = { signal, onTimeout: undefined };
        return this.#around.connector.connect(this.request, this.key, this.#dialling);
      })
      .then(
        () => this.#stage === "opening" && this.#ask(connection),
        (error) => this.#stage === "opening" && this.#failToOpen(error),
      );
  }

  #failToOpen(error: unknown): void {
    if (error instanceof LocalFault) {
      this.#around.report(error);
      this.#end({ kind: "unavailable" });
    } else if (error instanceof ConnectFailure) this.#end(failed(error.reason, error.code));
    else this.#end(failed(error === undefined ? "timeout" : "connect"));
  }

  #ask(connection: Connection): void {
    this.#stage = "asking";
    const allowed = this.request.stillAllowed?.() ?? true;
    if (typeof allowed === "boolean") {
      this.#writeIf(allowed);
      return;
    }
    const askedAt = performance.now();
    allowed.then(
      (answer) => {
        const clockStart = this.#startedAt + performance.now() - askedAt;
        if (this.#stage !== "asking" || !this.#setTimer(clockStart)) return;
        this.#writeIf(answer && (connection.isNew || this.#around.pool.suits(connection, this.request)));
      },
      () => this.#withhold(),
    );
  }

  #writeIf(allowed: boolean): void {
    const head = requestHead(this.request);
    // A frozen process can get here before its overdue timer fires.
    if (!allowed || performance.now() >= this.#expiresAt) this.#withhold();
    else if (head === null) this.#end(failed("protocol"));
    else {
      this.#stage = "written";
      this.#connection?.write(requestBytes(head, this.request.body));
    }
  }

  #finish(connection: Connection): void {
    const isReusable = this.#response.leavesConnectionReusable && !connection.hasUnwrittenBytes;
    this.#end(this.#answer() ?? failed("protocol"), isReusable);
  }

  /** Ends the exchange and its connection. A status that has already come stands. */
  #cutOff(ending: Ending): void {
    this.#end(this.#answer() ?? ending);
  }

  #answer(): Ending | undefined {
    const response = this.#response;
    const { status, retryAfter } = response;
    if (status === undefined) return undefined;
    if (this.request.sampleBytes)
      return { kind: "answered", status, retryAfter, sample: () => this.#sample() };
    if (!this.#wantsBody) return { kind: "answered", status, retryAfter };
    if (response.progress === "complete")
      return { kind: "answered", status, retryAfter, body: response.body };
    return undefined;
  }

  /** Gives up a connection that is still sound. */
  #withhold(): void {
    this.#end(withheld, this.#connection?.isNew === false);
  }

  #sample(): ResponseSample {
    const { body, progress, contentType, contentEncoding } = this.#response;
    const requestHeaders = this.request.headers;
    return { bytes: body, isWhole: progress === "complete", contentType, contentEncoding, requestHeaders };
  }

  #end(ending: Ending, isSound = false): void {
    if (this.#stage === "ended") return;
    const wasWritten = this.#stage === "written";
    this.#stage = "ended";
    clearTimeout(this.#timer);
    if (this.#connection) this.#release(this.#connection, wasWritten, isSound);

    const durationMs = Math.round(performance.now() - this.#startedAt);
    this.#resolve(Object.assign({ durationMs, queuedMs: this.#startedAt - this.#queuedAt }, ending));
    this.#around.onEnd(this);
  }

  #release(connection: Connection, wasWritten: boolean, isSound: boolean): void {
    const { pool } = this.#around;
    const wentUnanswered = wasWritten && !connection.isNew && this.#response.progress === "nothing";
    if (wentUnanswered) pool.discardUnanswered(connection, this.#startedAt);
    else if (!isSound) pool.discard(connection);
    else if (wasWritten) pool.keep(connection, this.request, this.#response);
    else pool.putBack(connection);
  }
}
