import type { Diagnostic, ProblemCode } from "#core";

export class WeaveError extends Error {}

/** The call cannot be made as it stands. Nothing was sent. */
export class WeaveUsageError extends WeaveError {
  override readonly name = "WeaveUsageError";
}

export interface ProblemDocument {
  status: number;
  code: ProblemCode;
  message: string;
  request_id: string;
  diagnostics: Diagnostic[];
}

/** The API answered with a problem. */
export class WeaveApiError extends WeaveError {
  override readonly name = "WeaveApiError";
  readonly status: number;
  readonly code: ProblemCode;
  readonly requestId: string;
  readonly diagnostics: Diagnostic[];
  readonly retryAfterMs: number | undefined;

  constructor(problem: ProblemDocument, retryAfterMs?: number) {
    super(problem.message);
    this.status = problem.status;
    this.code = problem.code;
    this.requestId = problem.request_id;
    this.diagnostics = problem.diagnostics;
    this.retryAfterMs = retryAfterMs;
  }

  toJSON(): ProblemDocument {
    const { status, code, message, requestId, diagnostics } = this;
    return { status, code, message, request_id: requestId, diagnostics };
  }
}

/** No answer came, or one that is not the API's. A write may or may not have happened. */
export class WeaveTransportError extends WeaveError {
  override readonly name = "WeaveTransportError";
  /** Set when something answered, such as a proxy. */
  readonly status: number | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, details: { status?: number; retryAfterMs?: number; cause?: unknown }) {
    super(message, details);
    this.status = details.status;
    this.retryAfterMs = details.retryAfterMs;
  }
}
