import { type AuthorityFacts, sendingVerdict } from "@weave-outbox/core";

type Refusal = "binding_revoked" | "authority_revoked";

/** Why a dispatcher would not send this event on that revision, if it would not. */
export function reasonNotToSend(facts: AuthorityFacts | undefined, eventType: string): Refusal | null {
  if (facts?.binding !== "intact") return "binding_revoked";
  return sendingVerdict(facts, eventType) === "authorized" ? null : "authority_revoked";
}
