import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createHandler, toNodeListener } from "@weave-outbox/receiver";
import type { WeaveClient } from "@weave-outbox/sdk";

const patienceMs = 20_000;
const pollMs = 50;

/** Sends one event through the API and the dispatcher to a receiver that verifies it, and tells how it went. */
export async function deliverFirstEvent(weave: WeaveClient, stop: AbortSignal): Promise<string> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
    const subscription = await weave.saveSubscription({
      name: "dev-receiver",
      url,
      event_types: ["dev.hello"],
    });
    try {
      const bodies = new Map<string, string>();
      const handler = createHandler({
        secret: subscription.secret,
        accept: ({ id, body }) => bodies.set(id, body),
      });
      server.on("request", toNodeListener(handler));

      // A test event goes to this subscription alone, so a restart sends nothing to the user's own.
      const event = await weave.testSubscription(subscription.id);
      const deliveryId = await awaitDelivered(weave, event.id, subscription.id, stop);
      return [
        "The first event was delivered and its signature verified:",
        `  event     ${event.id}`,
        `  delivery  ${deliveryId}`,
        `  received  ${bodies.get(event.id)}`,
      ].join("\n");
    } finally {
      await weave.disableSubscription(subscription.id);
    }
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

async function awaitDelivered(
  weave: WeaveClient,
  event_id: string,
  subscription_id: string,
  stop: AbortSignal,
): Promise<string> {
  const deadline = performance.now() + patienceMs;
  for (;;) {
    const [delivery] = (await weave.listDeliveries({ event_id, subscription_id })).items;
    if (delivery?.status === "delivered") return delivery.id;
    if (performance.now() > deadline) {
      throw new Error(`its status is ${delivery?.status}. Dispatch or the subscription may be paused.`);
    }
    await sleep(pollMs, undefined, { signal: stop });
  }
}
