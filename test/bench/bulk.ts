import { seedHistory } from "../harness/history.ts";
import { drainWeave } from "./rig/draining.ts";
import { medians, now } from "./rig/figures.ts";
import { compare } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";
import { settleDatabase } from "./rig/seeding.ts";

const count = 100_000;

/** Makes `count` deliveries with a status, and times the requests to `path` that work through them. */
function workThrough(rig, status, path, prepare?) {
  return rig.withWeave(async (weave) => {
    const subscribe = () => weave.subscribeByUrl(rig.receiver, { name: "orders" });
    await seedHistory(weave.db, [await subscribe()], count, `'${status}'::text`);
    await settleDatabase(weave.db);
    await prepare?.(subscribe);
    const startedAt = now();
    let processed = 0;
    let cursor;
    do {
      const answer = await weave.ok("POST", `${weave.E}/${path}`, { cursor });
      processed += answer.processed;
      cursor = answer.next_cursor;
    } while (cursor);
    if (processed !== count) throw new Error(`${path} processed ${processed} of ${count}`);
    return { rate: (1000 * count) / (now() - startedAt) };
  });
}

export default () =>
  withRig(async (rig) => {
    const { drain, retry, hasten, replay } = await medians(1, {
      retry: () => workThrough(rig, "incident", "deliveries/retry"),
      hasten: () => workThrough(rig, "retry", "deliveries/hasten"),
      drain: () => drainWeave(rig, { count, urls: [`${rig.receiver.url}/hook`] }),
      replay: () =>
        workThrough(rig, "incident", "subscriptions/orders/replay", (subscribeAgain) => subscribeAgain()),
    });
    compare("Bulk retry of 100,000", retry.rate, "/s", ["draining them", drain.rate]);
    compare("Bulk hasten of 100,000", hasten.rate, "/s", ["draining them", drain.rate]);
    compare("Replay of 100,000 to a new revision", replay.rate, "/s", ["draining them", drain.rate]);
  });
