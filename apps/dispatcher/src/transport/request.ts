import type { FailureReason } from "@weave-outbox/core";

/** Which address policy applies: that of reviewed connections, or that of subscriptions by URL. */
export type NetworkName = "reviewed" | "url";

/** What a request proves and trusts in TLS. The texts are PEM. */
export interface TlsIdentity {
  /** Equal ids share connections and TLS sessions, so it must change whenever another field does. */
  id: string;
  certificate?: string;
  key?: string;
  /** Trusted in place of the public authorities. */
  authority?: string;
  alsoPublicAuthorities?: boolean;
}

/**
 * Which idle connections a request may take. A `recent` one was used too lately for its receiver to be
 * closing it. With `any`, the request may end as `dropped`, so the caller must be free to repeat it.
 */
export type Reuse = "recent" | "any" | "none";

/** One POST. */
export interface OutgoingRequest {
  network: NetworkName;
  origin: string;
  /** With its query, exactly as it is sent. */
  path: string;
  /** Name, value, name, value. */
  headers: string[];
  body: Buffer;
  /** Counted from when it gets a connection, so the lookup and the handshake are included. */
  timeoutMs: number;
  tls?: TlsIdentity;
  /** Requests share a connection or a TLS session only if this is equal too. */
  credentialId?: string;
  /** Asks for the response's body. One that is longer, or incomplete, is a failure. */
  maxResponseBytes?: number;
  /** Asks for about this much of the body, if it comes promptly. It has no effect on how the request ends. */
  sampleBytes?: number;
  /** The `performance.now()` by which it must have ended, with any wait for a connection. */
  deadline?: number;
  /** `recent` by default. */
  reuse?: Reuse;
  /** The requests of one queue may have only `mayOpen` new connections that are yet to answer. */
  queue?: { id: string; mayOpen: number };
  /** Asked just before writing, since getting a connection can take long enough for the answer to change. */
  stillAllowed?: () => boolean | Promise<boolean>;
}

export interface ResponseSample {
  bytes: Buffer;
  isWhole: boolean;
  contentType: string | undefined;
  contentEncoding: string | undefined;
  /** As they were sent, with any credentials. */
  requestHeaders: string[];
}

export type Ending =
  | {
      kind: "answered";
      status: number;
      retryAfter: string | undefined;
      body?: Buffer;
      sample?: () => ResponseSample;
    }
  | { kind: "failed"; reason: FailureReason; cause?: string }
  /** A reused connection died before any answer. The receiver may or may not have read the request. */
  | { kind: "dropped" }
  /** Nothing was written: it was no longer allowed, or its time went on our side. */
  | { kind: "withheld" }
  /** Nothing was written, because of a fault on our side, which has been logged. */
  | { kind: "unavailable" }
  /** Stopped by shutdown, at an unknown point. */
  | { kind: "cancelled" };

export type RequestEnd = Ending & {
  durationMs: number;
  /** How long it waited for a connection. */
  queuedMs: number;
};

/** Never rejects. */
export type Send = (request: OutgoingRequest) => Promise<RequestEnd>;
