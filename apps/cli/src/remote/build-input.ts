import { rawJson } from "@weave-outbox/sdk";
import type { Command } from "commander";
import type { Field, FieldKind, RemoteCommand } from "../commands/definition.ts";
import { UsageError } from "../failure.ts";
import { isObject, type JsonObject, parseJson, parseObject } from "./parse-json.ts";
import { readText, sourceName } from "./read-text.ts";

const converters: Record<FieldKind, (given: never, flag: string) => unknown> = {
  text: (given) => given,
  number: toNumber,
  list: toList,
  texts: (given) => given,
  numbers: (given: string[], flag) => toList(given).map((item) => toNumber(item, flag)),
  headers: (given: string[], flag) => Object.fromEntries(given.map((line) => toHeader(line, flag))),
  pairs: (given: string[], flag) => Object.fromEntries(given.map((pair) => toPair(pair, flag))),
  nulls: (given: string[]) => Object.fromEntries(toList(given).map((key) => [key, null])),
  object: (given: string, flag) => parseObject(given, flag),
  data: (given: string, flag) => parseJson(given, flag, rawJson),
  "data-file": async (file: string) => parseJson(await readText(file), sourceName(file), rawJson),
  "secret-file": async (file: string) => (await readText(file)).replace(/^[\r\n]+|[\r\n]+$/g, ""),
  "pem-file": (file: string) => readText(file, "Convert it to PEM, which starts with -----BEGIN."),
};

/** The request file, if there is one, with the flags and arguments laid over it. */
export async function buildInput(definition: RemoteCommand, command: Command): Promise<JsonObject> {
  const file: string | undefined = command.getOptionValue("request");
  const input =
    file === undefined ? { ...definition.body } : parseObject(await readText(file), sourceName(file));
  const setBy = new Map<string, string>();
  for (const field of definition.fields ?? []) {
    const given = givenValue(field, command);
    if (given === undefined) continue;
    const flag = field.usage.replace(/ .*/, "");
    const value = await converters[field.kind](given as never, flag);
    // Flags that set and remove keys of one record add up, and clash only over the same key.
    const entries: [string[], unknown][] = ["headers", "pairs", "nulls"].includes(field.kind)
      ? Object.entries(value as JsonObject).map(([key, item]) => [
          field.path ? [field.path, key] : [key.replaceAll("-", "_")],
          item,
        ])
      : [[field.path.split("."), value]];
    for (const [path, item] of entries) {
      const earlier = setBy.get(path.join("."));
      if (earlier) throw new UsageError(`Give ${earlier} or ${flag}, not both.`);
      setBy.set(path.join("."), flag);
      setPath(input, path, item);
    }
  }
  return input;
}

function givenValue({ usage }: Field, command: Command): unknown {
  const key = command.options.find(({ flags }) => flags === usage)?.attributeName();
  if (key === undefined) return command.processedArgs.at(-1);
  return command.getOptionValueSource(key) === "cli" ? command.getOptionValue(key) : undefined;
}

function setPath(input: JsonObject, [key = "", inner]: string[], value: unknown): void {
  const siblings = isObject(input[key]) ? input[key] : {};
  input[key] = inner === undefined ? value : { ...siblings, [inner]: value };
}

function toNumber(text: string, flag: string): number {
  if (text.trim() !== "" && Number.isFinite(Number(text))) return Number(text);
  throw new UsageError(`${flag} takes a number, such as 30, and not "${text}".`);
}

function toList(given: string[]): string[] {
  return given.flatMap((text) => text.split(",")).map((item) => item.trim());
}

function toPair(text: string, flag: string): [string, string] {
  const equals = text.indexOf("=");
  if (equals < 1) throw new UsageError(`${flag} takes key=value.`);
  return [text.slice(0, equals), text.slice(equals + 1)];
}

function toHeader(line: string, flag: string): [string, string] {
  const colon = line.indexOf(":");
  if (colon < 1) throw new UsageError(`${flag} takes 'Name: value', in quotes.`);
  return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
}
