import { seedEventHistory } from "../harness/event-history.ts";
import { runOnce, startInstallation } from "../harness/index.ts";
import { startPrivateServer } from "../harness/server.ts";
import { seedTrouble } from "../harness/trouble.ts";
import { alternate, median, now, whole } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";

const eventCount = Number(process.env.BENCH_EVENTS ?? 5_000_000);
const eventsPerCustomer = 500;
const rounds = 31;

const query = (terms) => new URLSearchParams({ limit: 25, ...terms });
const search = (q) => `search?${new URLSearchParams({ q })}`;

/** Each gives a path. It gets the tenant's path `T`, and what seedEventHistory knows of an event, another each time. */
// biome-ignore format: a table
const requests = {
  "search: an order number": ({ T, n }) => `${T}/${search(n)}`,
  "search: a tag": ({ T, n }) => `${T}/${search(`order:${n}`)}`,
  "search: a tag that every customer has": ({ T }) => `${T}/${search("plan:trial")}`,
  "search: a key": ({ T, n }) => `${T}/${search(`key-${n}`)}`,
  "search: an event id": ({ T, event_id }) => `${T}/${search(event_id)}`,
  "search: a delivery id": ({ T, delivery_id }) => `${T}/${search(delivery_id)}`,
  "search: a customer": ({ T, name }) => `${T}/${search(name)}`,
  "search: the start of every customer's name": ({ T }) => `${T}/${search("cus")}`,
  "search: a URL": ({ T, url }) => `${T}/${search(url)}`,
  "search: the host of every URL": ({ T }) => `${T}/${search("hooks.example.com")}`,
  "a customer's events": ({ E }) => `${E}/events?${query({})}`,
  "a customer's events by tag": ({ E, n }) => `${E}/events?${query({ tag: `order:${n}` })}`,
  "a customer's events by type": ({ E }) => `${E}/events?${query({ type: "order.paid" })}`,
  "a customer's events by a rare type": ({ E }) => `${E}/events?${query({ type: "customer.created" })}`,
  "a customer's events by key": ({ E }) => `${E}/events?${query({ idempotency_key: "welcome" })}`,
  "a customer's events until a time": ({ E, at }) => `${E}/events?${query({ until: at.toJSON() })}`,
  "all events": ({ T }) => `${T}/events?${query({})}`,
  "all events, a later page": ({ T, event_id }) => `${T}/events?${query({ cursor: event_id })}`,
  "all events by tag": ({ T, n }) => `${T}/events?${query({ tag: `order:${n}` })}`,
  "all events by a tag that every customer has": ({ T }) => `${T}/events?${query({ tag: "plan:trial" })}`,
  "all events by a rare type": ({ T }) => `${T}/events?${query({ type: "customer.created" })}`,
  "all events by a key that every customer has": ({ T }) => `${T}/events?${query({ idempotency_key: "welcome" })}`,
  "all events since a time": ({ T, at }) => `${T}/events?${query({ since: at.toJSON() })}`,
  "an event": ({ E, event_id }) => `${E}/events/${event_id}`,
  "an event's deliveries": ({ E, event_id }) => `${E}/deliveries?${query({ event_id })}`,
  "home: failing endpoints": ({ T }) => `${T}/subscription-health?${query({ state: "failing,blocked", limit: 10 })}`,
  "home: what needs attention": ({ T }) => `${T}/subscription-health?${query({ state: "paused,degraded", limit: 10 })}`,
  "home: a day's traffic": ({ T }) => `${T}/statistics?period=day`,
  "home: a week's traffic": ({ T }) => `${T}/statistics?period=week`,
  "home: customers": ({ T }) => `${T}/projects?${query({})}`,
  "home: a customer by name": ({ T, name }) => `${T}/projects?${query({ search: name })}`,
  "home: customers by the start of every name": ({ T }) => `${T}/projects?${query({ search: "cus" })}`,
  "overview: trouble elsewhere": ({ T }) => `${T}/subscription-health?${query({ state: "failing,blocked,paused,degraded", limit: 10 })}`,
  "a delivery": ({ E, delivery_id }) => `${E}/deliveries/${delivery_id}`,
};

/** Returns a function that times one request. */
async function seed(weave, events) {
  const started = now();
  const customers = Math.max(3, Math.round(events / eventsPerCustomer));
  const eventNumbered = await seedEventHistory(weave, customers, events);
  // One customer in a hundred, but enough to fill a page at either size.
  await seedTrouble(weave, Math.max(12, Math.round(customers / 100)));
  await runOnce(weave.db.adminUrl, "vacuum analyze");
  console.log(
    `Seeded ${whole(customers)} customers and ${whole(events)} events in ${whole((now() - started) / 1_000)} s`,
  );
  let turn = 0;
  return async (pathOf) => {
    // Even, so that it has a key, and from the later half, so that a whole page lies before it.
    const n = 2 * Math.floor((events / 4) * (1 + ((++turn * 0.618034) % 1)));
    const path = pathOf({ T: weave.T, ...eventNumbered(n) });
    const asked = now();
    const body = await weave.ok("GET", path);
    const ms = now() - asked;
    if (!body.id && Object.values(body).every((value) => !value?.length))
      throw new Error(`${path} found nothing`);
    return ms;
  };
}

export default async function compareSizes() {
  // Only reads are timed, so the seeding need not wait for the disk.
  const server = await startPrivateServer();
  const installations = [];
  try {
    const timers = [];
    for (const events of [Math.round(eventCount / 100), eventCount]) {
      installations.push(await startInstallation({ dispatcher: false, serverUrl: server.url }));
      timers.push(await seed(installations.at(-1), events));
    }
    for (const [name, pathOf] of Object.entries(requests)) {
      const times = await alternate(rounds, {
        small: () => timers[0](pathOf),
        large: () => timers[1](pathOf),
      });
      const [small, large] = [median(times.small), median(times.large)];
      judge(`${name}, ${large.toFixed(1)} ms against ${small.toFixed(1)} ms`, large / small, "<=", 2);
    }
  } finally {
    await Promise.all(installations.map((weave) => weave.stop()));
    await server.stop();
  }
}
