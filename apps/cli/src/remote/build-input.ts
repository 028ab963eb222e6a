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
  numbers: (given: string[], flag) => toList(given).map((item) => toNumber(item, flag)),
  headers: (given: string[], flag) => Object.fromEntries(given.map((line) => toHeader(line, flag))),
  data: (given: string, flag) => parseJson(given, flag, rawJson),
  "data-file": async (file: string) => parseJson(await readText(file), sourceName(file), rawJson),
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
    if (setBy.has(field.path)) throw new UsageError(`Give ${setBy.get(field.path)} or ${flag}, not both.`);
    setBy.set(field.path, flag);
    setPath(input, field.path, await converters[field.kind](given as never, flag));
  }
  return input;
}

function givenValue({ usage }: Field, command: Command): unknown {
  const key = command.options.find(({ flags }) => flags === usage)?.attributeName();
  if (key === undefined) return command.processedArgs.at(-1);
  return command.getOptionValueSource(key) === "cli" ? command.getOptionValue(key) : undefined;
}

function setPath(input: JsonObject, path: string, value: unknown): void {
  const [key = "", inner] = path.split(".");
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

function toHeader(line: string, flag: string): [string, string] {
  const colon = line.indexOf(":");
  if (colon < 1) throw new UsageError(`${flag} takes 'Name: value', in quotes.`);
  return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
}
