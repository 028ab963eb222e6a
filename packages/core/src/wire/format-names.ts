// The console and the CLI's help read this too, so it imports nothing.
export const formatNames = ["weave", "standard", "plain", "cloudevents", "slack"] as const;
export type FormatName = (typeof formatNames)[number];

/** Whether it is signed as Standard Webhooks says: with every secret in force, each HMAC or Ed25519. */
export function isSignedAsStandard(format: FormatName): boolean {
  return format !== "weave" && format !== "plain";
}
