export * from "@weave-outbox/sdk";
