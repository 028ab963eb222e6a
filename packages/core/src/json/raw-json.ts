// A registered symbol, so that a value made by one package is recognized by the others.
const marker: unique symbol = Symbol.for("weave-outbox.rawJson");

/** JSON text that travels exactly as written. */
export class RawJson {
  readonly [marker] = true;
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  static [Symbol.hasInstance](value: unknown): boolean {
    return typeof value === "object" && value !== null && marker in value;
  }

  /** Parses the text. Integers past 2^53 are rounded here, and only here. */
  parse<Value = unknown>(): Value {
    return JSON.parse(this.text);
  }

  toJSON(): unknown {
    return this.parse();
  }
}

/** Marks ready-made JSON text as event data. Without it, a string is sent as a JSON string. */
export function rawJson(text: string): RawJson {
  JSON.parse(text);
  if (!text.isWellFormed()) {
    throw new TypeError("JSON text cannot hold a lone surrogate as a character. Write it as a \\u escape.");
  }
  return new RawJson(text);
}

/** The JSON text of event data. Refuses what JSON would silently change or drop. */
export function dataText(data: unknown): string {
  if (data instanceof RawJson) return data.text;
  const text = JSON.stringify(data, function (this: Record<string, unknown>, key, value: unknown) {
    const kind = lossyKind(this[key], value);
    if (kind === null) return value;
    throw new TypeError(
      `Event data holds ${kind}${key && ` at "${key}"`}, which JSON would lose. Convert it, or pass all the data as rawJson(text).`,
    );
  });
  if (text === undefined)
    throw new TypeError("Event data is missing. Pass any JSON value, such as {} or null.");
  return text;
}

function lossyKind(original: unknown, value: unknown): string | null {
  if (original instanceof RawJson) return "a nested rawJson";
  if (typeof value === "number") return Number.isFinite(value) ? null : `${value}`;
  if (typeof value === "bigint") return "a bigint";
  return value instanceof Map || value instanceof Set || value instanceof Promise
    ? `a ${value.constructor.name}`
    : null;
}
