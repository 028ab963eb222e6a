import type { FailureReason } from "@weave-outbox/core";

/** A connection could not be made, and the attempt is charged for it. */
export class ConnectFailure extends Error {
  readonly reason: FailureReason;
  /** The system's or TLS's own code, such as CERT_HAS_EXPIRED. Its message might quote the receiver, so it is left out. */
  readonly code: string | undefined;

  constructor(reason: FailureReason, code?: string) {
    super(reason);
    this.reason = reason;
    this.code = code;
  }
}

/** A connection could not be made through no fault of the receiver. The message is logged, so it holds no secret. */
export class LocalFault extends Error {}

const exhausted: Record<string, string> = {
  EMFILE: "the process has run out of open files; raise its limit",
  ENFILE: "the machine has run out of open files",
  ENOBUFS: "the machine has run out of socket buffers",
  ENOMEM: "the machine has run out of memory",
  EADDRINUSE: "the machine has run out of local ports",
  EADDRNOTAVAIL: "the machine has run out of local ports",
  EAGAIN: "the machine has run out of local ports",
};

/** The fault that a system error stands for, if it says that this machine ran out of something. */
export function exhaustionIn({ code = "" }: NodeJS.ErrnoException): LocalFault | undefined {
  return code in exhausted ? new LocalFault(`${exhausted[code]} (${code})`) : undefined;
}

/** Rethrows an error as a failure with this reason, unless it already says whose it is. */
export function failAs(reason: FailureReason): (error: unknown) => never {
  return (error) => {
    if (error instanceof ConnectFailure || error instanceof LocalFault) throw error;
    throw new ConnectFailure(reason, (error as NodeJS.ErrnoException | undefined)?.code);
  };
}
