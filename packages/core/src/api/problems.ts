export const problemStatuses = {
  "WV-UNAUTHENTICATED": 401,
  "WV-FORBIDDEN": 403,
  "WV-NOT-FOUND": 404,
  "WV-REQUEST-TIMEOUT": 408,
  "WV-DELIVERY-STATE": 409,
  "WV-SUBSCRIPTION-LIMIT": 409,
  "WV-IDEMPOTENCY-CONFLICT": 409,
  "WV-VERSION-CONFLICT": 409,
  "WV-REQUEST-LIMIT": 413,
  "WV-VALIDATION": 422,
  "WV-DELIVERY-CONFIG": 422,
  "WV-CONNECTION": 422,
  "WV-REQUEST-CAPACITY": 429,
  "WV-INTERNAL": 500,
  "WV-UNAVAILABLE": 503,
} as const;

export type ProblemCode = keyof typeof problemStatuses;

export interface Diagnostic {
  /** A JSON pointer into the body, or to a query parameter. */
  path: string;
  message: string;
}

/** A refusal that the caller may see whole. */
export class Problem extends Error {
  readonly code: ProblemCode;
  readonly diagnostics: Diagnostic[];

  /** `where` is the diagnostics, or the path of the one field that the message is about. */
  constructor(code: ProblemCode, message: string, where: string | Diagnostic[] = []) {
    super(message);
    this.code = code;
    this.diagnostics = typeof where === "string" ? [{ path: where, message }] : where;
  }
}

export function noSuchScope(part: string, named: string | undefined, path?: string): Problem {
  const message = `There is no ${part} ${JSON.stringify(named)}. Check its id or name, or create it first.`;
  return new Problem("WV-NOT-FOUND", message, path);
}

/** `named` is what the caller typed. A stored name could tell them of a record that is hidden from them. */
export function found<Value>(value: Value | undefined, what: string, named?: string): Value {
  if (value !== undefined) return value;
  const missing = named === undefined ? `such ${what}` : `${what} ${JSON.stringify(named)}`;
  throw new Problem("WV-NOT-FOUND", `There is no ${missing} in this scope.`);
}
