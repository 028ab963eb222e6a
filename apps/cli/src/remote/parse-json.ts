import { parseKeepingData } from "@weave-outbox/core/json";
import { UsageError } from "../failure.ts";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseJson<Value>(text: string, source: string, parse: (text: string) => Value): Value {
  try {
    return parse(text);
  } catch (error) {
    throw new UsageError(`${source} is not valid JSON: ${describe(error as Error, text)}`);
  }
}

export function parseObject(text: string, source: string): JsonObject {
  const value = parseJson(text, source, parseKeepingData);
  if (!isObject(value)) throw new UsageError(`${source} must be one JSON object, in braces.`);
  return value;
}

/** The parser's message without its quotation of the text, which may hold a secret. */
function describe({ message }: Error, text: string): string {
  return message
    .replace(/(, )?(\.\.\.)?".*"(\.\.\.)? is not valid JSON$/s, "")
    .replace(/(?: in JSON)? at position (\d+).*/, (_, position: string) => {
      const lines = text.slice(0, Number(position)).split("\n");
      return ` at ${text.includes("\n") ? `line ${lines.length}, ` : ""}column ${(lines.at(-1) ?? "").length + 1}`;
    });
}
