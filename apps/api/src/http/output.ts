import { type OperationName, operations } from "@weave-outbox/core";
import { z } from "zod";
import type { Call, Handlers } from "../call.ts";

type Trim = (value: unknown) => unknown;

/** Handlers may answer whole rows. Only the fields that an operation's schema names go out, in its order. */
export function keepingToSchemas(handlers: Handlers): Handlers {
  const trimmed = Object.entries(handlers).map(([name, handler]) => {
    const handle = handler as (call: Call) => Promise<unknown>;
    const trim = trimTo(operations[name as OperationName].output);
    return [name, (call: Call) => handle(call).then(trim)];
  });
  return Object.fromEntries(trimmed);
}

// Not schema.parse: that would refuse dates, and would turn a committed change into an error.
function trimTo(schema: z.core.$ZodType): Trim {
  if (schema instanceof z.ZodNullable || schema instanceof z.ZodOptional) {
    const trim = trimTo(schema.unwrap());
    return (value) => value && trim(value);
  }
  if (schema instanceof z.ZodArray) {
    const trim = trimTo(schema.element);
    return (items) => (items as unknown[]).map(trim);
  }
  if (schema instanceof z.ZodObject) {
    const fields = Object.entries(schema.shape).map(([key, field]) => ({ key, trim: trimTo(field) }));
    return (row) => {
      const kept: Record<string, unknown> = {};
      for (const { key, trim } of fields) kept[key] = trim((row as Record<string, unknown>)[key]);
      return kept;
    };
  }
  return (value) => value;
}
