import type { Transform } from "node:stream";
import { MIMEType, TextDecoder } from "node:util";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { keptResponseBytes, type ResponseExcerpt, responsePurpose } from "@weave-outbox/core/inspection";
import { isSecretHeader } from "@weave-outbox/core/wire";
import type { Keyring } from "@weave-outbox/runtime";
import type { Sealed, SubscriptionKey } from "@weave-outbox/store";
import type { ResponseSample } from "../transport/request.ts";

/** More than is kept, so that a secret which begins in the kept part is seen whole. */
export const sampleBytes = 8 * keptResponseBytes;
/** Anything shorter would turn up by chance in ordinary words. */
const minSecretLength = 6;

const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const decompressors = new Map<string, () => Transform>([
  ["gzip", unzip],
  ["deflate", unzip],
  ["br", () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
]);

export async function sealExcerpt(
  sample: ResponseSample,
  keyring: Keyring,
  { tenantId, environmentId, subscriptionId }: SubscriptionKey,
  attemptId: string,
): Promise<Sealed> {
  const binding = { tenantId, environmentId, subscriptionId, purpose: responsePurpose(attemptId) };
  return keyring.seal(JSON.stringify(await excerptOf(sample)), binding);
}

/** The start of a response as text, without any secret of the request that the receiver repeated. */
async function excerptOf(sample: ResponseSample): Promise<ResponseExcerpt> {
  const bytes = await decompressed(sample);
  for (const secret of secretsAmong(sample.requestHeaders)) {
    for (let at = bytes.indexOf(secret); at >= 0; at = bytes.indexOf(secret, at + 1))
      bytes.fill("*", at, at + Buffer.byteLength(secret));
  }
  const truncated = !sample.isWhole || bytes.length > keptResponseBytes;
  const text = decoderFor(sample.contentType).decode(bytes.subarray(0, keptResponseBytes), {
    stream: truncated,
  });
  return { text, truncated };
}

/** It stops at the size of a sample, however much more there would be. What is not validly compressed stays as it is. */
async function decompressed({ bytes, contentEncoding = "" }: ResponseSample): Promise<Buffer> {
  const decompressor = decompressors.get(contentEncoding.toLowerCase());
  if (!decompressor) return bytes;
  let output = Buffer.alloc(0);
  try {
    for await (const chunk of decompressor().end(bytes)) {
      output = Buffer.concat([output, chunk]);
      if (output.length >= sampleBytes) break;
    }
    return output;
  } catch {
    return bytes;
  }
}

function decoderFor(contentType = ""): TextDecoder {
  try {
    return new TextDecoder(new MIMEType(contentType).params.get("charset") ?? "utf-8");
  } catch {
    return new TextDecoder();
  }
}

/** Each as it was sent, and as JSON or a URL would escape it. Longest first, since one may hold another. */
function secretsAmong(headers: string[]): string[] {
  const secrets = headers.flatMap((value, index) => {
    if (index % 2 === 0 || !isSecretHeader(headers[index - 1] ?? "")) return [];
    const [, scheme, credential = ""] = /^(basic|bearer) (.+)/i.exec(value) ?? [];
    if (!scheme) return [value, ...(value.match(/(?<=v1a?,|sha256=)\S+/g) ?? [])];
    if (scheme.toLowerCase() === "bearer") return [credential];
    const login = Buffer.from(credential, "base64").toString();
    return [credential, login, login.slice(login.indexOf(":") + 1)];
  });
  return secrets
    .filter((secret) => secret.length >= minSecretLength)
    .flatMap((secret) => {
      const inJson = JSON.stringify(secret).slice(1, -1);
      return [secret, inJson, inJson.replaceAll("/", "\\/"), encodeURIComponent(secret)];
    })
    .sort((a, b) => b.length - a.length);
}
