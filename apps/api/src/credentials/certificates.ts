// Reads PEM text as people save it, and refuses what no TLS handshake would accept.
import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { Problem, type ShownCertificate, type TlsRequest } from "@weave-outbox/core";

type Field = keyof TlsRequest;

const clientAuthUsages = ["1.3.6.1.5.5.7.3.2", "2.5.29.37.0"];

function refusal(field: Field, fault: string): Problem {
  return new Problem("WV-VALIDATION", `${field} ${fault}`, [{ path: `/tls/${field}`, message: fault }]);
}

/** Each block runs from its BEGIN line to the next, so that one cut short is noticed and not skipped. */
function pemBlocks(text: string, label: RegExp): string[] {
  const lines = text.split(/[\r\n]/).map((line) => line.trim());
  return lines
    .join("\n")
    .replace(/\n+/g, "\n")
    .split(/(?=-----BEGIN )/)
    .filter((block) => label.test(block));
}

function readCertificates(text: string, field: Field): X509Certificate[] {
  const blocks = pemBlocks(text, /^-----BEGIN CERTIFICATE-----/);
  if (blocks.length === 0) {
    throw refusal(
      field,
      "holds no certificate. Give PEM text, which has a line -----BEGIN CERTIFICATE-----.",
    );
  }
  return blocks.map((block, index) => {
    try {
      return new X509Certificate(block);
    } catch {
      throw refusal(
        field,
        `is damaged or cut short, in certificate ${index + 1}. Copy the whole file again.`,
      );
    }
  });
}

const keyBlocks = (text: string): string[] => pemBlocks(text, /^-----BEGIN [A-Z ]*PRIVATE KEY-----/);

export function holdsPrivateKey(text: string): boolean {
  return keyBlocks(text).length > 0;
}

function readPrivateKey(text: string): KeyObject {
  const [block] = keyBlocks(text);
  if (!block) {
    throw refusal(
      "client_key",
      "holds no private key. Give PEM text, which has a line -----BEGIN PRIVATE KEY-----.",
    );
  }
  if (/^(-----BEGIN |Proc-Type: 4,)ENCRYPTED/m.test(block)) {
    throw refusal(
      "client_key",
      "is encrypted with a passphrase. Decrypt it: openssl pkey -in client.key -out plain.key",
    );
  }
  try {
    return createPrivateKey(block);
  } catch {
    throw refusal("client_key", "is damaged, cut short, or not a TLS key. Copy the whole file again.");
  }
}

function nameOf(distinguishedName: string | undefined): string {
  return (distinguishedName ?? "").replaceAll("\n", ", ");
}

function dateFault({ validFrom, validTo, subject }: X509Certificate, now: Date): string | null {
  const [from, to] = [new Date(validFrom), new Date(validTo)];
  const which = `holds a certificate (${nameOf(subject)}) that`;
  if (to < now) return `${which} expired at ${to.toISOString()}. Give a current one.`;
  return from > now ? `${which} is not valid until ${from.toISOString()}. Save it then.` : null;
}

/** Returns the certificates, with the key's own first, and the key, as clean PEM. */
export function readClientIdentity(
  certificateText: string,
  keyText: string,
  now: Date,
): { certificate: string; key: string } {
  const chain = readCertificates(certificateText, "client_certificate");
  const key = readPrivateKey(keyText);
  const own = chain.find((certificate) => certificate.checkPrivateKey(key));
  if (!own)
    throw refusal(
      "client_key",
      "does not belong to the client certificate. Give the key that it was issued for.",
    );
  const fault = dateFault(own, now);
  if (fault) throw refusal("client_certificate", fault);
  if (own.keyUsage && !own.keyUsage.some((usage) => clientAuthUsages.includes(usage))) {
    throw refusal(
      "client_certificate",
      "is not for clients: its extended key usage lacks clientAuth. Ask for one that has it.",
    );
  }
  const identity = {
    certificate: [own, ...chain.filter((other) => other !== own)].join(""),
    key: key.export({ type: "pkcs8", format: "pem" }).toString(),
  };
  try {
    createSecureContext({ cert: identity.certificate, key: identity.key });
  } catch (error) {
    const { reason = "unsupported" } = error as { reason?: string };
    throw refusal("client_certificate", `cannot be used for TLS (${reason}). Ask for a new one.`);
  }
  return identity;
}

/** Returns clean PEM. A bundle may hold expired certificates, so long as one current authority is left. */
export function readAuthority(text: string, now: Date): string {
  const bundle = readCertificates(text, "certificate_authority");
  const authorities = bundle.filter(({ ca, subject, issuer }) => ca || subject === issuer);
  const faults = authorities.map((authority) => dateFault(authority, now));
  if (faults.includes(null)) return bundle.join("");
  throw refusal(
    "certificate_authority",
    faults[0] ?? `holds no authority's certificate. Give that of the issuer, ${nameOf(bundle[0]?.issuer)}.`,
  );
}

export function describeCertificates(text: string, field: Field): ShownCertificate[] {
  return readCertificates(text, field).map(({ subject, issuer, validTo, fingerprint256 }) => ({
    subject: nameOf(subject),
    issuer: nameOf(issuer),
    expires_at: new Date(validTo).toISOString(),
    fingerprint_sha256: fingerprint256,
  }));
}
