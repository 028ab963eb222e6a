import { createReadStream } from "node:fs";
import { UsageError } from "../failure.ts";

const maxMebibytes = 64;

export function sourceName(file: string): string {
  return file === "-" ? "Standard input" : file;
}

/** A file, or standard input for `-`, without its byte-order mark. */
export async function readText(file: string, remedy = "Save it as UTF-8."): Promise<string> {
  const bytes = await readBytes(file).catch((error: Error) => {
    throw new UsageError(`${sourceName(file)} cannot be read: ${error.message}`);
  });
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError(`${sourceName(file)} is not UTF-8 text. ${remedy}`);
  }
}

async function readBytes(file: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
    size += chunk.length;
    if (size > maxMebibytes * 2 ** 20) throw new Error(`it is larger than ${maxMebibytes} MiB. Split it.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
