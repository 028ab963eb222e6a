// An application's test that uses the installed package. It is compiled and run outside the checkout.
import { assertEmitted, emitted, startReceiver, startTestWeave } from "weave-outbox/testing";

const [databaseUrl, masterKey] = process.argv.slice(2);
const weave = await startTestWeave({ databaseUrl, masterKey });
const receiver = await startReceiver();
await receiver.subscribe(weave.client, { event_types: ["order.*"] });
const events = await weave.committedDuring<{ id: number }>(() =>
  weave.client.emitEvent({ type: "order.paid", data: { id: 1042 } }),
);
await weave.deliverDue();
const { id, data } = assertEmitted(events, { type: "order.paid" });
assertEmitted(receiver.events, { id });
await receiver.stop();
await weave.stop();
console.log(data.id.toFixed());

// These would compile if the types were lost.
export const mistakes = () => [
  // @ts-expect-error It takes a transaction.
  emitted("tx"),
  // @ts-expect-error The types are a list.
  receiver.subscribe(weave.client, { event_types: "order.*" }),
];
