export type EmitErrorCode =
  | "WV-NO-TRANSACTION"
  | "WV-VALIDATION"
  | "WV-NOT-FOUND"
  | "WV-IDEMPOTENCY-CONFLICT"
  | "WV-FORBIDDEN"
  | "WV-NOT-INSTALLED";

export class EmitError extends Error {
  override readonly name = "EmitError";
  readonly code: EmitErrorCode;

  constructor(code: EmitErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** PostgreSQL's error as drivers report it. Prisma puts it under `meta`, and deeper with a driver adapter. */
interface DatabaseFault {
  code?: string;
  message?: string;
  hint?: string;
  meta?: DatabaseFault & { driverAdapterError?: { cause: DatabaseFault } };
}

const bySqlState: Record<string, [code: EmitErrorCode, message?: string]> = {
  WV404: ["WV-NOT-FOUND"],
  WV409: ["WV-IDEMPOTENCY-CONFLICT"],
  WV422: ["WV-VALIDATION"],
  "25P01": ["WV-NO-TRANSACTION", "emit was given a client with no open transaction. Run begin on it first."],
  "3F000": ["WV-NOT-INSTALLED", "This database has no weave schema. Run weave migrate on it."],
  "42501": ["WV-FORBIDDEN", "This role may not emit. Run: grant weave_emitter to <role>."],
};

/** Gives Weave's refusals one shape in every library. Others pass, so that retry loops still know them. */
export function explain(error: unknown): unknown {
  const { meta } = error as DatabaseFault;
  const fault = meta?.driverAdapterError?.cause ?? meta ?? (error as DatabaseFault);
  const known = bySqlState[fault.code ?? ""];
  if (!known) return error;
  const [code, message] = known;
  const reported = [fault.message?.replace(/^.*?WV-[A-Z-]+: /, ""), fault.hint].filter(Boolean).join(". ");
  return new EmitError(code, message ?? reported, { cause: error });
}
