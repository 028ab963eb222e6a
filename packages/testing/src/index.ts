export { type EmittedEvent, emitted } from "@weave-outbox/emit/emitted";
export { assertEmitted, assertNotEmitted, type ExpectedEvent } from "./assertions.ts";
export type { DeliverOptions } from "./deliver-due.ts";
export {
  type ReceivedRequest,
  type SubscriptionSettings,
  startReceiver,
  type TestReceiver,
} from "./receiver.ts";
export { startTestWeave, type TestWeave } from "./test-weave.ts";
