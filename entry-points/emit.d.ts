export * from "@weave-outbox/emit";
