import { type Logger, pino } from "pino";

export type { Logger };

export function createLogger(level: string): Logger {
  return pino({
    level,
    base: { pid: process.pid },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label) => ({ level: label }) },
    serializers: { err: describeError },
  });
}

/** A query error's own message and fields can hold parameters, so only the root cause is described. */
function describeError(error: NodeJS.ErrnoException): object {
  if (error.cause instanceof Error) return describeError(error.cause);
  return { type: error.constructor.name, code: error.code, message: error.message, stack: error.stack };
}
