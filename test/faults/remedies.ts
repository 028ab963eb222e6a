import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../harness/index.ts";

const patience = { timeoutMs: 120_000, intervalMs: 200 };
/** Far longer than any fault stops delivery, and far shorter than probing through a burst would take. */
const starvedAfterMs = 90_000;
const burst = 150;

function pointAt({ insist, receivers }, name, suffix = "") {
  return insist("PATCH", `/subscriptions/${name}`, { url: `${receivers.url}/${name}${suffix}` });
}

/** Replays to the end, through the faults. Any request may have granted attempts, so each is written down. */
async function replay({ call, ledger }, body) {
  let processed = 0;
  let cursor;
  await eventually(async () => {
    ledger.write("replays", [["edited"]]);
    const response = await call("POST", "/subscriptions/edited/replay", { ...body, cursor });
    if (response.status === 409) {
      // A request that was given up on has disabled or edited it after all.
      await call("POST", "/subscriptions/edited/enable");
      cursor = undefined;
    }
    if (response.status !== 200) return false;
    processed += response.body.processed;
    cursor = response.body.next_cursor;
    return cursor === null;
  }, patience);
  return processed;
}

/** What people do to fix a subscription, while the load and the other faults go on. */
export const remedyFaults = {
  async "mistype a URL, fix it and replay twice at once"(system, dice, load) {
    const names = ["edited", "ordered"];
    await Promise.all(names.map((name) => pointAt(system, name, "/typo")));
    await load.postUntilAcknowledged(load.batch("edited", 20));
    await sleep(dice.between(500, 2_000));
    await Promise.all(names.map((name) => pointAt(system, name)));
    await Promise.all([replay(system, {}), replay(system, {})]);
  },

  async "disable, enable and backfill twice at once"(system, dice, load) {
    const body = { include_unmatched: true, since: new Date(Date.now() - 10_000) };
    await system.insist("POST", "/subscriptions/edited/disable");
    await load.postUntilAcknowledged(load.batch("edited", 20));
    await sleep(dice.between(200, 1_500));
    await system.insist("POST", "/subscriptions/edited/enable");
    await Promise.all([replay(system, body), replay(system, body)]);
  },

  async "resend to a receiver that refuses duplicates"({ insist, call, ledger, receivers }) {
    const { items } = await insist("GET", "/deliveries?status=delivered&limit=10&subscription=edited");
    for (const { id, event_id } of items) {
      receivers.refuse(event_id);
      if ((await call("POST", `/deliveries/${id}/resend`)).status !== 409) ledger.write("resends", [[id]]);
    }
  },
};

async function rejectBurst(status, { insist, ledger, pool, receivers }, load) {
  const rejected = load.batch("picky", burst);
  for (const event of rejected.events) event.type = `for.picky.${status}`;
  receivers.reject(rejected.batch, status);
  await load.postUntilAcknowledged(rejected);
  // The first good event races the burst, and the second comes when the receiver has only been seen to fail.
  for (const pauseMs of [0, 1_500]) {
    await sleep(pauseMs);
    const good = load.batch("picky", 1);
    const accepted = receivers.accepts(good.batch);
    await load.postUntilAcknowledged(good);
    const inTime = await Promise.race([accepted, sleep(starvedAfterMs, false, { ref: false })]);
    if (inTime) continue;
    ledger.write("starved", [[good.batch, status]]);
    break;
  }
  // Closing leaves out what is attempted meanwhile, so it may take several.
  const filter = { event_type: `for.picky.${status}`, subscription: "picky", include_waiting: true };
  await eventually(async () => {
    await insist("POST", "/deliveries/close", filter);
    const { rowCount } = await pool.query(
      "select from weave.queue q join weave.deliveries d on (d.tenant_id, d.id) = (q.tenant_id, q.delivery_id) where d.event_type = $1",
      [filter.event_type],
    );
    return rowCount === 0;
  }, patience);
}

export const rejectionFaults = {
  "reject a burst with 400, then close it": (system, _dice, load) => rejectBurst(400, system, load),
  "reject a burst with 500, then close it": (system, _dice, load) => rejectBurst(500, system, load),
};

/** Undoes any request that arrived after it was given up on. Otherwise it changes nothing. */
export async function restoreSettings(system) {
  for (const name of ["edited", "ordered"]) await pointAt(system, name);
  await system.insist("POST", "/subscriptions/edited/enable");
}

/** Sends what the faults parked, or kept from matching, on the subscription that was edited. */
export const replayTheRest = (system) => replay(system, { include_unmatched: true });
