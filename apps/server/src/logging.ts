import {
  createLogger,
  describeError,
  type Logger,
  type LogLevel,
  type LogMethod,
  namingOptions,
  SettingError,
} from "@weave-outbox/runtime";
import type { ApplicationLogger } from "./options.ts";

const levels: LogLevel[] = ["debug", "info", "warn", "error"];

type Target = Record<LogLevel, (...parts: unknown[]) => unknown>;

/** Passes lines of `level` and above to the application's logger, in the order of arguments that it takes. */
export function loggerFor(level: string, given: ApplicationLogger | undefined): Logger {
  // Left to open its own stream, pino would add a listener to the process.
  const target = (given ?? createLogger(level, process.stdout)) as Target;
  if (levels.some((name) => typeof target[name] !== "function"))
    throw new SettingError(`logger: must have the methods ${levels.join(", ")}, as the console and pino do`);
  // winston also has `child`, and takes the message first like the console.
  const takesFieldsFirst = "child" in target && !("transports" in target);
  const enabled = level === "silent" ? [] : levels.slice(levels.indexOf(level as LogLevel));

  const method =
    (name: LogLevel): LogMethod =>
    (first: object | string, second?: string) => {
      if (!enabled.includes(name)) return;
      const message = namingOptions(typeof first === "string" ? first : (second ?? ""));
      const fields = typeof first === "string" ? [] : [shown(first, given !== undefined)];
      try {
        target[name](...(takesFieldsFirst ? [...fields, message] : [message, ...fields]));
      } catch {
        // A fault in logging must not come between a send and its record.
      }
    };
  return {
    level,
    isLevelEnabled: (name) => enabled.includes(name),
    debug: method("debug"),
    info: method("info"),
    warn: method("warn"),
    error: method("error"),
  };
}

/** Another logger would print an error whole, with its query's parameters. */
function shown(fields: object, describesErrors: boolean): object {
  const entries = Object.entries(fields).flatMap(([name, value]) => {
    if (value === undefined) return [];
    if (value instanceof Error && describesErrors) return [[name, describeError(value)]];
    return [[name, typeof value === "string" ? namingOptions(value) : value]];
  });
  return Object.fromEntries(entries);
}
