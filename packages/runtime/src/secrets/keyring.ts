import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";

export interface Sealed {
  keyId: string;
  /** Base64 of the nonce, the AES-256-GCM ciphertext and the tag. */
  ciphertext: string;
}

/** What a secret belongs to. A ciphertext copied to another row does not open. */
export interface SecretBinding {
  tenantId: string;
  environmentId: string;
  subscriptionId: string;
  purpose: string;
}

export class MissingKeyError extends Error {
  override readonly name = "MissingKeyError";
}

const cipher = "aes-256-gcm";
const nonceBytes = 12;
const tagBytes = 16;

/** The master keys: the first seals, and all open. */
export class Keyring {
  readonly #keys: Map<string, Buffer>;

  constructor(masterKeys: Buffer[]) {
    this.#keys = new Map(masterKeys.map((key) => [keyIdOf(key), key]));
  }

  get keyIds(): string[] {
    return [...this.#keys.keys()];
  }

  seal(plaintext: string, binding: SecretBinding): Sealed {
    const [first] = this.#keys;
    if (!first) throw new MissingKeyError("WEAVE_MASTER_KEY is not set, so secrets cannot be stored.");
    const [keyId, key] = first;
    const nonce = randomBytes(nonceBytes);
    const sealer = createCipheriv(cipher, key, nonce).setAAD(associatedData(binding));
    const parts = [nonce, sealer.update(plaintext, "utf8"), sealer.final(), sealer.getAuthTag()];
    return { keyId, ciphertext: Buffer.concat(parts).toString("base64") };
  }

  open({ keyId, ciphertext }: Sealed, binding: SecretBinding): string {
    const key = this.#keys.get(keyId);
    if (!key) throw new MissingKeyError(`WEAVE_MASTER_KEY lacks key ${keyId}, which encrypted this secret.`);
    const bytes = Buffer.from(ciphertext, "base64");
    const opener = createDecipheriv(cipher, key, bytes.subarray(0, nonceBytes), { authTagLength: tagBytes })
      .setAAD(associatedData(binding))
      .setAuthTag(bytes.subarray(-tagBytes));
    return Buffer.concat([opener.update(bytes.subarray(nonceBytes, -tagBytes)), opener.final()]).toString();
  }
}

function keyIdOf(key: Buffer): string {
  return createHmac("sha256", key).update("weave master key id").digest("hex").slice(0, 12);
}

function associatedData({ tenantId, environmentId, subscriptionId, purpose }: SecretBinding): Buffer {
  return Buffer.from(`${tenantId}/${environmentId}/${subscriptionId}/${purpose}`);
}
