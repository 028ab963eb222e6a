import { open, realpath } from "node:fs/promises";
import path from "node:path";

export interface ResolvedSecret {
  value: string;
  /** Opaque, and not derived from the value. */
  version: string | null;
}

/** Its message names the cause and never holds any of the value. */
export class UnusableSecretError extends Error {}

const maxSecretBytes = 4_096;

export function readEnvSecret(env: NodeJS.ProcessEnv, variable: string): ResolvedSecret {
  const value = env[variable];
  if (value === undefined) throw new UnusableSecretError(`${variable} is not set`);
  return { value: checked(value, variable), version: null };
}

export async function readFileSecret(root: string, locator: string): Promise<ResolvedSecret> {
  try {
    const [realRoot, realFile] = await Promise.all([realpath(root), realpath(path.resolve(root, locator))]);
    if (!realFile.startsWith(path.join(realRoot, path.sep))) {
      throw new UnusableSecretError(`${locator} leads outside WEAVE_SECRET_ROOT`);
    }
    const file = await open(realFile);
    try {
      const { ino, mtimeNs } = await file.stat({ bigint: true });
      const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(2 * maxSecretBytes) });
      return {
        value: checked(new TextDecoder().decode(buffer.subarray(0, bytesRead)), locator),
        version: `${ino.toString(36)}-${mtimeNs.toString(36)}`,
      };
    } finally {
      await file.close();
    }
  } catch (error) {
    if (error instanceof UnusableSecretError) throw error;
    throw new UnusableSecretError(`${locator} cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
}

function checked(text: string, source: string): string {
  // White space is outside the alphabet, so a line ending can never be part of the value.
  const value = text.trim();
  if (value.length < 16 || value.length > maxSecretBytes || !/^[A-Za-z0-9._~+/-]+=*$/.test(value)) {
    throw new UnusableSecretError(
      `${source} must hold 16 to ${maxSecretBytes} characters from A-Z a-z 0-9 . _ ~ + / - with = only at the end`,
    );
  }
  return value;
}
