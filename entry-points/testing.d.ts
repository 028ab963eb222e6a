export * from "@weave-outbox/testing";
