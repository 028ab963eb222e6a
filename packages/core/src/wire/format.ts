/** Only the formats that are signed as `standard` have room for `ed25519`. */
export type Signing = "hmac" | "ed25519";

export interface WireEvent {
  id: string;
  type: string;
  /** RFC 3339, in UTC. */
  emittedAt: string;
  tenantId: string;
  projectId: string;
  environmentId: string | null;
  /** The source record of a built-in event. */
  resourceId: string | null;
  /** JSON text, sent as it is. */
  data: string;
}

export interface FormatOptions {
  envelope: boolean;
  headerPrefix: "webhook" | "svix";
}

export interface Send {
  event: WireEvent;
  deliveryId: string;
  attemptId: string;
  nowSeconds: number;
}

/** Returns the request's headers: name, value, name, value. */
export type Signer = (send: Send, body: Uint8Array) => string[];

export interface Received {
  header(lowerCaseName: string): string | undefined;
  body: Uint8Array;
}

/** What a request says about itself, once its signature has been checked. */
export interface Authenticated {
  eventId: string;
  /** Seconds since the epoch. */
  timestamp: number;
}

export interface Contents {
  type: string | undefined;
  data: unknown;
}

export interface WireFormat {
  /** Whether the signature covers the timestamp, which is what makes a freshness check worth anything. */
  signsTimestamp: boolean;
  /** Headers that only this format sends, by which a receiver set to another can be told so. */
  signatureHeaders: string[];
  /** Why this cannot be one of the format's HMAC secrets, or null if it can. */
  secretFault(secret: string): string | null;
  render(event: WireEvent, options: FormatOptions): string;
  /** Takes the secrets in force, oldest first. */
  signer(secrets: string[], options: FormatOptions): Signer;
  /** Prepares a check of the raw bytes against any of these secrets. */
  authenticator(secrets: string[]): (received: Received) => Authenticated;
  /** Takes the event out of an authenticated body. */
  unwrap(json: unknown, received: Received, eventId: string, envelope: boolean): Contents;
}

export type VerificationCode =
  | "malformed-secret"
  | "body-not-raw"
  | "body-too-large"
  | "wrong-format"
  | "missing-header"
  | "malformed-header"
  | "bad-signature"
  | "stale-timestamp"
  | "malformed-body"
  | "event-id-mismatch";

export class VerificationError extends Error {
  override readonly name = "VerificationError";
  readonly code: VerificationCode;

  constructor(code: VerificationCode, message: string) {
    super(message);
    this.code = code;
  }
}
