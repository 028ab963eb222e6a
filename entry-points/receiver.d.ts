export * from "@weave-outbox/receiver";
