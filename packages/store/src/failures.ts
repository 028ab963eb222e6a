import pg from "pg";
import { ConnectionError } from "./connecting/connection-error.ts";

/** The error that PostgreSQL itself raised, if that is the cause. */
export function databaseError(error: unknown): pg.DatabaseError | undefined {
  if (error instanceof pg.DatabaseError) return error;
  return error instanceof Error ? databaseError(error.cause) : undefined;
}

/** A lock wait that timed out, or a deadlock: nothing was written, and trying again may work. */
export function isLockFailure(error: unknown): boolean {
  return ["55P03", "40P01"].includes(databaseError(error)?.code ?? "");
}

/** The database could not be reached, or stopped answering. Whether a write committed is unknown. */
export function isOutage(error: unknown): boolean {
  if (error instanceof ConnectionError) return true;
  if (error instanceof pg.DatabaseError) {
    // These severities end the session under any code. They are translated, so the usual codes are listed too.
    const endedSession = error.severity === "FATAL" || error.severity === "PANIC";
    return endedSession || /^(08|25006|25P03|28|3D|53|57|58)/.test(error.code ?? "");
  }
  if (!(error instanceof Error)) return false;
  if (error.cause instanceof Error) return isOutage(error.cause);
  if ("syscall" in error || error instanceof AggregateError) return true;
  // pg's own connection faults are plain errors known only by their words.
  // Other kinds can quote a request's path or a property's name, and so hold the same words.
  return error.name === "Error" && /connect|timeout/i.test(error.message);
}

/** The connection leads to a standby. A new one may find the primary. */
export function isReadOnly(error: unknown): boolean {
  return databaseError(error)?.code === "25006";
}

/** An upgrade has changed the result of a statement that this connection prepared before it. */
export function isStalePlan(error: unknown): boolean {
  return databaseError(error)?.code === "0A000";
}
