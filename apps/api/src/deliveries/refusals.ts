import { type AuthorityFacts, sendingVerdict } from "@weave-outbox/core";

type Refusal = "binding_revoked" | "authority_revoked" | "subscription_disabled";

/** Why a dispatcher would not send this event on that revision, if it would not. */
export function reasonNotToSend(facts: AuthorityFacts | undefined, eventType: string): Refusal | null {
  if (!facts || facts.permission === "revoked") return "binding_revoked";
  const verdict = sendingVerdict(facts, eventType);
  if (verdict === "disabled") return "subscription_disabled";
  return verdict === "revoked" ? "authority_revoked" : null;
}
