import { setTimeout as sleep } from "node:timers/promises";
import { visibleText } from "@weave-outbox/core/visible-text";
import type { Page, WeaveApiError } from "@weave-outbox/sdk";
import type { PlatformFlags } from "../commands/shared-flags.ts";
import { note } from "../output/print.ts";
import { choosePlatform, connect } from "../remote/platform.ts";
import { type Delivery, DeliveryFeed } from "./delivery-feed.ts";

interface Flags extends PlatformFlags {
  subscription?: string;
  eventType?: string;
  allProjects?: boolean;
}

const pollMs = 1_000;

/** Runs until it is interrupted or refused. Once it has started, it outlasts an API that is down. */
export async function tailDeliveries(flags: Flags): Promise<never> {
  const client = connect(choosePlatform(flags));
  const operation = flags.allProjects ? "listTenantDeliveries" : "listDeliveries";
  const filter = { subscription: flags.subscription, event_type: flags.eventType };
  const feed = new DeliveryFeed(
    (query) => client.call({ operation, input: { ...filter, ...query } }) as Promise<Page<Delivery>>,
  );
  const show = async (): Promise<void> => {
    const { changed, missed } = await feed.poll();
    if (missed)
      note("Deliveries are coming too fast to show them all. Narrow with --subscription or --event-type.");
    for (const delivery of changed)
      console.log(flags.output === "json" ? JSON.stringify(delivery) : lineOf(delivery));
  };

  await show();
  note("Following deliveries. Press Ctrl-C to stop.");
  for (;;) {
    await sleep(pollMs);
    await show().catch((error: WeaveApiError) => {
      if (error.status < 500 && error.status !== 429) throw error;
      note(`${error.message} Trying again.`);
    });
  }
}

function lineOf({ created_at, id, status, code, attempts, event_type, subscription_name }: Delivery): string {
  const columns = [
    created_at,
    id,
    status.padEnd(9),
    (code ?? "-").padEnd(18),
    attempts,
    event_type,
    subscription_name,
  ];
  return visibleText(columns.join("  "));
}
