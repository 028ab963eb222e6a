export * from "./claim-deliveries.ts";
export type { DestinationKey } from "./destination-key.ts";
export * from "./listen-for-hints.ts";
export * from "./master-keys-in-use.ts";
export * from "./next-turns.ts";
export * from "./recheck-leases.ts";
export * from "./settle-leases.ts";
export * from "./tallies.ts";
export * from "./timers.ts";
