export * from "@weave-outbox/server";
