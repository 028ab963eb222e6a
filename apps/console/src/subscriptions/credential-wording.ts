import type { Subscription } from "../session/session.ts";
import { formatMoment } from "../ui/format.ts";

type Certificate = NonNullable<NonNullable<Subscription["tls"]>["client_certificate"]>;

export const signings: Record<Subscription["signing"], string> = {
  hmac: "Shared secret (HMAC)",
  ed25519: "Public key (Ed25519)",
};

/** What its receiver verifies with. */
export function keyNoun({ signing }: Subscription): string {
  return signing === "ed25519" ? "public key" : "secret";
}

export function describeAuth({ auth }: Subscription): string | null {
  if (!auth) return null;
  if (auth.type === "basic") return auth.username ? `Basic, as ${auth.username}` : "Basic";
  const { client_id, token_url, scope, audience } = auth;
  return [
    `OAuth2, as ${client_id}`,
    token_url,
    scope && `Scopes: ${scope}`,
    audience && `Audience: ${audience}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function describeCertificate({ subject, expires_at }: Certificate): string {
  const hasExpired = Date.parse(expires_at) < Date.now();
  return `${subject}, ${hasExpired ? "which expired on" : "valid until"} ${formatMoment(expires_at)}`;
}

export function describeTls({ tls }: Subscription): string | null {
  if (!tls) return null;
  return [
    ...(tls.client_certificate ? [`Presents ${describeCertificate(tls.client_certificate)}`] : []),
    ...(tls.certificate_authority ?? []).map((authority) => `Trusts ${describeCertificate(authority)}`),
  ].join("\n");
}
