import { Problem, type ReceiverTls, type ShownTls, type TlsRequest } from "@weave-outbox/core";
import { describeCertificates, holdsPrivateKey, readAuthority, readClientIdentity } from "./certificates.ts";
import { mustGiveAgain } from "./resolve-auth.ts";

/** What a save leaves stored. Only what it gives is checked, so an expired certificate blocks no other edit. */
export function resolveTls(
  request: TlsRequest | null | undefined,
  held: ReceiverTls | null,
  originChanges: boolean,
  now: Date,
): ReceiverTls | null {
  if (request === null) return null;
  const given = request?.certificate_authority;
  const authority =
    typeof given === "string" ? readAuthority(given, now) : given === undefined && held?.authority;
  const identity = resolveIdentity(request ?? {}, held ?? {}, originChanges, now);
  return identity || authority ? { ...identity, ...(authority && { authority }) } : null;
}

function resolveIdentity(
  { client_certificate, client_key }: TlsRequest,
  held: ReceiverTls,
  originChanges: boolean,
  now: Date,
): Omit<ReceiverTls, "authority"> | null {
  const givesAny = typeof client_certificate === "string" || typeof client_key === "string";
  if (!givesAny && (client_certificate === null || client_key === null || !held.key)) return null;

  const certificate = client_certificate === undefined ? held.certificate : client_certificate;
  // One file often holds both.
  const givenKey =
    client_certificate && !client_key && holdsPrivateKey(client_certificate)
      ? client_certificate
      : client_key;
  const key = givenKey === undefined ? held.key : givenKey;
  if (typeof certificate !== "string") {
    throw new Problem("WV-VALIDATION", "client_key needs its client_certificate.", "/tls/client_certificate");
  }
  if (typeof key !== "string") {
    throw new Problem("WV-VALIDATION", "client_certificate needs its client_key.", "/tls/client_key");
  }
  if (originChanges && givenKey === undefined) throw mustGiveAgain("client_key", "/tls/client_key");
  return givesAny ? readClientIdentity(certificate, key, now) : { certificate, key };
}

export function shownTls({ certificate, authority }: ReceiverTls): ShownTls {
  const [own = null] = certificate ? describeCertificates(certificate, "client_certificate") : [];
  return {
    client_certificate: own,
    certificate_authority: authority ? describeCertificates(authority, "certificate_authority") : null,
  };
}
