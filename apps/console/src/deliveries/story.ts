import type { OutputOf, WeaveClient } from "@weave-outbox/sdk";
import { everyItem } from "../session/requests.ts";
import type { Subscription } from "../session/session.ts";
import { readRevisions } from "../subscriptions/revisions.ts";
import type { Delivery } from "./delivery-table.tsx";

/** All that a delivery's page tells. */
export interface Story {
  delivery: Delivery;
  attempts: OutputOf<"deliveryAttempts">["items"];
  /** The subscription as it is now. */
  subscription: Subscription;
  /** What its next attempt would use: the current settings by URL, or else the revision that it is pinned to. */
  revision: Subscription;
  revisions: Subscription[];
  /** Every delivery of its event, newest first. */
  related: Delivery[];
}

export async function readStory(weave: WeaveClient, id: string): Promise<Story> {
  const delivery = await weave.readDelivery(id);
  const [attempts, matched, namesakes, related] = await Promise.all([
    everyItem(weave.deliveryAttempts(id, { limit: 100 })),
    weave.readSubscription(delivery.subscription_id),
    readRevisions(weave, delivery.subscription_name),
    everyItem(weave.listDeliveries({ event_id: delivery.event_id, limit: 100 })),
  ]);
  // Once a subscription is deleted, another can take its name.
  const revisions = namesakes.filter(({ destination_id }) => destination_id === matched.destination_id);
  const subscription = revisions[0] ?? matched;
  const revision = matched.kind === "url" && subscription.kind === "url" ? subscription : matched;
  return { delivery, attempts, subscription, revision, revisions, related };
}
