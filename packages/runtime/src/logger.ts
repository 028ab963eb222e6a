import { type DestinationStream, pino } from "pino";

export type LogLevel = "debug" | "info" | "warn" | "error";

export interface LogMethod {
  (fields: object, message: string): void;
  (message: string): void;
}

/** The part of pino that the services use, so that an application's own logger can stand in for it. */
export interface Logger extends Record<LogLevel, LogMethod> {
  level: string;
  isLevelEnabled(level: LogLevel): boolean;
}

export function createLogger(level: string, destination?: DestinationStream): Logger {
  return pino(
    {
      level,
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
    },
    destination,
  );
}

/** A query error's own message and fields can hold parameters, so only the root cause is described. */
export function describeError(error: NodeJS.ErrnoException): object {
  if (error.cause instanceof Error) return describeError(error.cause);
  return { type: error.constructor.name, code: error.code, message: error.message, stack: error.stack };
}
