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

/** PostgreSQL's error as drivers report it. Prisma wraps it, in a way that depends on its version. */
interface DatabaseFault {
  code?: string;
  message?: string;
  hint?: string;
  sqlState?: string;
  cause?: DatabaseFault;
  meta?: DatabaseFault & { driverAdapterError?: { cause: DatabaseFault } };
}

const bySqlState: Record<string, [code: EmitErrorCode, message?: string]> = {
  WV404: ["WV-NOT-FOUND"],
  WV409: ["WV-IDEMPOTENCY-CONFLICT"],
  WV422: ["WV-VALIDATION"],
  "3F000": ["WV-NOT-INSTALLED", "This database has no weave schema. Run weave migrate on it."],
  "42883": [
    "WV-NOT-INSTALLED",
    "This database's weave schema is older than this package. Run weave migrate on it.",
  ],
  "42501": ["WV-FORBIDDEN", "This role may not emit. Run: grant weave_emitter_<database> to <role>."],
};

/** Gives Weave's refusals one shape in every library. Others pass, so that retry loops still know them. */
export function explain(error: unknown): unknown {
  const { meta, sqlState, cause } = error as DatabaseFault;
  const fault = (sqlState ? cause : (meta?.driverAdapterError?.cause ?? meta)) ?? (error as DatabaseFault);
  const known = bySqlState[fault.code ?? ""];
  if (!known) return error;
  const [code, message] = known;
  const reported = [fault.message?.replace(/^.*?WV-[A-Z-]+: /, ""), fault.hint].filter(Boolean).join(". ");
  return new EmitError(code, message ?? reported, { cause: error });
}
