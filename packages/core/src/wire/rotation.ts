import { type FormatName, isSignedAsStandard } from "./format-names.ts";

export interface SecretTerm {
  storedAt: Date;
  /** Null for the newest. */
  retiresAt: Date | null;
}

export interface SigningPeriod {
  from: Date;
  until: Date | null;
}

/**
 * When each secret in force signs, given oldest first. Standard Webhooks signs with them all. The others have
 * room for one signature and use the oldest, so a secret that retires before an older one never signs.
 */
export function signingPeriods(format: FormatName, secrets: SecretTerm[]): (SigningPeriod | null)[] {
  let takenUntil: Date | null = null;
  return secrets.map(({ storedAt, retiresAt }) => {
    if (isSignedAsStandard(format)) return { from: storedAt, until: retiresAt };
    if (takenUntil && retiresAt && retiresAt <= takenUntil) return null;
    const from = takenUntil ?? storedAt;
    takenUntil = retiresAt;
    return { from, until: retiresAt };
  });
}
