import querystring from "node:querystring";
import { fileURLToPath, pathToFileURL } from "node:url";
import { RawJson } from "@weave-outbox/core/json";
import { parse } from "yaml";
import { UsageError } from "../failure.ts";
import { isObject, type JsonObject } from "../remote/parse-json.ts";
import { readText, sourceName } from "../remote/read-text.ts";

/** A value, with the address that its `$ref`s are relative to. */
export interface Located<Value = unknown> {
  value: Value;
  url: URL;
}

/** A JSON or YAML file, and the files that its `$ref`s lead to. Nothing is fetched from a network. */
export class Documents {
  readonly #byPath = new Map<string, unknown>();

  async open(file: string): Promise<Located> {
    const url = pathToFileURL(file);
    const path = fileURLToPath(url);
    if (!this.#byPath.has(path))
      this.#byPath.set(path, parseDocument(await readText(file), sourceName(file)));
    return { value: this.#byPath.get(path), url };
  }

  async target(reference: string, from: URL): Promise<Located> {
    const url = URL.canParse(reference, from.href) ? new URL(reference, from) : undefined;
    if (url?.protocol !== "file:" || url.host) {
      throw new UsageError(
        `The $ref ${reference} does not point to a local file. Save a copy, and refer to that.`,
      );
    }
    let { value } = await this.open(fileURLToPath(url));
    const [anchor, ...steps] = querystring.unescape(url.hash.slice(1)).split("/");
    for (const step of steps) {
      const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
      value = Object.hasOwn(Object(value), key) ? Reflect.get(Object(value), key) : undefined;
    }
    if (anchor || value === undefined) {
      throw new UsageError(
        `The $ref ${reference} leads to nothing. Give a path such as #/components/schemas/Invoice.`,
      );
    }
    return { value, url };
  }

  /** The object that a value is or refers to. Fields beside a `$ref` override those of its target. */
  async follow(given: unknown, from: URL): Promise<Located<JsonObject>> {
    let [value, url] = [isObject(given) ? given : {}, from];
    const seen = new Set<string>();
    while (typeof value.$ref === "string") {
      const { $ref, ...beside } = value;
      const target = await this.target($ref, url);
      if (seen.has(target.url.href)) throw new UsageError(`The $ref ${$ref} leads back to itself.`);
      seen.add(target.url.href);
      [value, url] = [{ ...(isObject(target.value) && target.value), ...beside }, target.url];
    }
    return { value, url };
  }
}

/** JSON is YAML too, so one parser reads both. Its JSON schema refuses bare words, which YAML takes for text. */
function parseDocument(text: string, source: string): unknown {
  const isJson = /\.json$/i.test(source);
  try {
    // YAML allows a lone CR to end a line, but the parser does not.
    return parse(text.replace(/\r\n?/g, "\n"), exactNumber, {
      ...(isJson && { schema: "json" }),
      intAsBigInt: true,
      merge: true,
      logLevel: "error",
    });
  } catch (error) {
    const [fault = ""] = (error as Error).message.split("\n");
    throw new UsageError(
      `${source} is not valid ${isJson ? "JSON" : "JSON or YAML"}: ${fault.replace(/:$/, "")}`,
    );
  }
}

function exactNumber(key: unknown, value: unknown): unknown {
  if (typeof value === "number" && !Number.isFinite(value))
    throw new Error(`JSON has no number ${value}. Put the value of ${key} in quotes.`);
  if (typeof value !== "bigint") return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : new RawJson(`${value}`);
}
