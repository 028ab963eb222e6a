import type { OidcSettings } from "@weave-outbox/runtime";
import type { Profile } from "@weave-outbox/store";

const isText = (value: unknown): value is string =>
  typeof value === "string" && value !== "" && value.isWellFormed() && !/\p{Cc}/u.test(value);

export function profileOf(
  { issuer, groupsClaim }: Pick<OidcSettings, "issuer" | "groupsClaim">,
  claims: { sub: string; [name: string]: unknown },
): Profile {
  // People can often choose their own name, so the audit trail shows their address beside it.
  const email = claims.email_verified === false ? undefined : claims.email;
  const address = [email, claims.preferred_username].find(isText) ?? claims.sub;
  const name = isText(claims.name) ? `${[...claims.name].slice(0, 100).join("")} (${address})` : address;
  // An address that nobody has verified must not open a group that is named after it.
  const groups = groupsClaim === "email" ? email : claims[groupsClaim];
  return { issuer, subject: claims.sub, name, groups: [...new Set([groups].flat().filter(isText))].sort() };
}
