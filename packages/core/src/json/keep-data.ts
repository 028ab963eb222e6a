import { createScanner, findNodeAtLocation, parseTree } from "jsonc-parser";
import { RawJson } from "./raw-json.ts";

const maxDataDepth = 256;
/** An event's data, and what describes it in the catalogue. */
const keptKeys = ["data", "schema", "example"];

export class JsonDepthError extends SyntaxError {}
export class JsonSizeError extends RangeError {}

/** Bounds on the memory that parsing takes: a few bytes of text can make an object forty times their size. */
export interface JsonLimits {
  /** Objects and arrays, outside events' data. */
  containers: number;
  /** Their members, in all. */
  members: number;
  /** Longer data is not checked for syntax, so the caller must refuse it. */
  dataLength: number;
}

const noLimits: JsonLimits = { containers: Infinity, members: Infinity, dataLength: Infinity };

// The scanner's token kinds. Its own enum is ambient, and cannot be imported as a value.
const token = {
  openBrace: 1,
  closeBrace: 2,
  openBracket: 3,
  closeBracket: 4,
  comma: 5,
  colon: 6,
  string: 10,
  end: 17,
};

/**
 * JSON.parse, except that the `data` of an event, and the `schema` and `example` of an event type, at the top or
 * in a top-level array, come back as their exact text.
 */
export function parseKeepingData(text: string, limits = noLimits): unknown {
  const texts: string[] = [];
  let outline = "";
  let copied = 0;
  for (const [start, end] of dataSpans(text, limits)) {
    outline += `${text.slice(copied, start)}${texts.push(text.slice(start, end)) - 1} `;
    copied = end;
  }
  outline += text.slice(copied);

  let parsed: unknown;
  try {
    for (const data of texts) if (data.length <= limits.dataLength) JSON.parse(data);
    parsed = JSON.parse(outline);
  } catch (error) {
    // Fails again, with a position in the whole text.
    JSON.parse(text);
    throw error;
  }
  if (texts.length === 0) return parsed;
  for (const event of [
    parsed,
    ...Object.values(parsed as object)
      .filter(Array.isArray)
      .flat(),
  ]) {
    for (const key of keptKeys) {
      if (typeof event?.[key] !== "number") continue;
      const kept = texts[event[key]] ?? "";
      // Null is data like any other, but as a schema or an example it means that there is none.
      event[key] = kept === "null" && key !== "data" ? null : new RawJson(kept);
    }
  }
  return parsed;
}

/** JSON.stringify, with each RawJson written as its text. */
export function stringifyKeepingData(value: unknown): string {
  if (value instanceof RawJson) return value.text;
  if (Array.isArray(value)) return `[${value.map((item) => stringifyKeepingData(item ?? null)).join(",")}]`;
  if (typeof value !== "object" || value === null || value instanceof Date) return JSON.stringify(value);
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => `${JSON.stringify(key)}:${stringifyKeepingData(member)}`);
  return `{${members.join(",")}}`;
}

/** Valid JSON text without its white space. Numbers and strings keep their spelling. */
export function compactJson(text: string): string {
  const scanner = createScanner(text, true);
  let compact = "";
  while ((scanner.scan() as number) !== token.end)
    compact += text.slice(scanner.getTokenOffset(), scanner.getPosition());
  return compact;
}

/** The exact text of one value inside valid JSON text. */
export function jsonTextAt(text: string, path: (string | number)[]): string | undefined {
  const root = parseTree(text);
  const node = root && findNodeAtLocation(root, path);
  return node && text.slice(node.offset, node.offset + node.length);
}

/** Finds where each event's data starts and ends. The syntax is left for JSON.parse to judge. */
function dataSpans(text: string, limits: JsonLimits): [number, number][] {
  const scanner = createScanner(text, true);
  const spans: [number, number][] = [];
  let open = "";
  let previous = 0;
  let key = "";
  let containers = 0;
  let commas = 0;
  let data: { start: number; depth: number } | undefined;
  for (let kind: number = scanner.scan(); kind !== token.end; previous = kind, kind = scanner.scan()) {
    if (!data && previous === token.colon && keptKeys.includes(key) && (open === "{" || open === "{[{")) {
      data = { start: scanner.getTokenOffset(), depth: open.length };
    }
    if (kind === token.openBrace || kind === token.openBracket) {
      open += kind === token.openBrace ? "{" : "[";
      if (!data && ++containers > limits.containers) throw tooMany(limits.containers, "objects and arrays");
      if (open.length - (data?.depth ?? 0) > maxDataDepth) {
        throw new JsonDepthError(`JSON is nested more than ${maxDataDepth} levels deep. Flatten it.`);
      }
    } else if (kind === token.closeBrace || kind === token.closeBracket) {
      open = open.slice(0, -1);
    } else if (kind === token.string && !data) {
      key = scanner.getTokenValue();
    } else if (kind === token.comma && !data && ++commas >= limits.members) {
      throw tooMany(limits.members, "values");
    }
    if (data && open.length <= data.depth) {
      spans.push([data.start, scanner.getPosition()]);
      data = undefined;
    }
  }
  return spans;
}

function tooMany(limit: number, what: string): JsonSizeError {
  return new JsonSizeError(`JSON has more than ${limit} ${what} outside events' data. Send less at a time.`);
}
