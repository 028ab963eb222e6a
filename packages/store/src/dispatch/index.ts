export * from "./claim-deliveries.ts";
export * from "./listen-for-hints.ts";
export * from "./master-keys-in-use.ts";
export * from "./next-turns.ts";
export * from "./recheck-leases.ts";
export * from "./settle-leases.ts";
export type { SubscriptionKey } from "./subscription-key.ts";
export * from "./tallies.ts";
export * from "./timers.ts";
