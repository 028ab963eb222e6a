import { stringifyKeepingData } from "@weave-outbox/core/json";
import { z } from "zod";

type Trim = (value: unknown) => unknown;

/**
 * Handlers may return whole rows. Only the fields that the schema names go out, in its order.
 * The zod provider's serializer would round the numbers in event data, refuse dates, and turn a committed
 * change into an error.
 */
export function serializerFor(schema: z.ZodType): (answer: unknown) => string {
  const trim = trimTo(schema);
  return (answer) => stringifyKeepingData(trim(answer));
}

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
