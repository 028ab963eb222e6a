// The settings as an application gives them to the library: WEAVE_FOO_BAR is `fooBar`, with a native type.
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { loadSettings, SettingError, type Settings, settingsSchema } from "./settings.ts";

type Variables = z.output<typeof settingsSchema>;

type CamelCase<Words extends string> = Words extends `${infer First}_${infer Rest}`
  ? `${Lowercase<First>}${Capitalize<CamelCase<Rest>>}`
  : Lowercase<Words>;

/** What a setting is parsed to is also what is given for it, except for keys and the proxy's URL. */
type Native<Parsed> = Parsed extends Buffer[]
  ? string | readonly string[]
  : Parsed extends (infer Item)[]
    ? readonly Item[]
    : Parsed extends object
      ? string
      : Parsed;

export type SettingOptions = {
  [Name in keyof Variables as Name extends `WEAVE_${infer Words}` ? CamelCase<Words> : never]?:
    | Native<Variables[Name]>
    | undefined;
};

function optionFor(variable: string): string {
  const words = variable.slice("WEAVE_".length).toLowerCase();
  return words.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

const variableOf = new Map(Object.keys(settingsSchema.shape).map((name) => [optionFor(name), name]));

/** Text about settings, with each variable's name replaced by its option's. */
export function namingOptions(text: string): string {
  return text.replace(/\bWEAVE_[A-Z_]+/g, (name) => (name in settingsSchema.shape ? optionFor(name) : name));
}

/** Refuses any option that is not among `known`, and suggests the nearest that is. */
export function refuseUnknownOptions(options: object, known: string[]): void {
  const faults = Object.keys(options)
    .filter((name) => !known.includes(name))
    .map((name) => {
      const nearest = closest(name.startsWith("WEAVE_") ? optionFor(name) : name, known);
      return `${name}: there is no such option. Did you mean ${nearest}?`;
    });
  if (faults.length > 0) throw new SettingError(faults.join("\n"));
}

/** Checks options by the rules of their variables. `others` are the caller's own, which it checks itself. */
export function settingsFromOptions(options: SettingOptions, others: string[] = []): Settings {
  refuseUnknownOptions(options, [...variableOf.keys(), ...others]);
  const env = Object.entries(options).flatMap(([name, value]) => {
    const variable = variableOf.get(name);
    return variable && value !== undefined && value !== null
      ? [[variable, asText(name, variable, value)]]
      : [];
  });
  try {
    return loadSettings(Object.fromEntries(env));
  } catch (error) {
    throw error instanceof SettingError ? new SettingError(namingOptions(error.message)) : error;
  }
}

function asText(name: string, variable: string, value: unknown): string {
  if (variable === "WEAVE_MASTER_KEY" && Array.isArray(value)) return value.join();
  // A list is the one kind of setting that is an array when it is left out.
  const schema = settingsSchema.shape[variable as keyof Variables];
  if (variable !== "WEAVE_MASTER_KEY" && Array.isArray(z.safeParse(schema, undefined).data)) {
    if (!Array.isArray(value)) throw new SettingError(`${name}: must be an array`);
    return JSON.stringify(value);
  }
  if (!["string", "number", "boolean"].includes(typeof value))
    throw new SettingError(`${name}: must be a single string, number or boolean, as docs/settings.md says`);
  return String(value);
}
