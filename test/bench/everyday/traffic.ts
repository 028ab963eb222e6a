import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { now } from "../rig/figures.ts";
import { forkScript } from "../rig/rig.ts";
import { sampleData, seededRandom } from "../rig/sample-data.ts";

export const idleLimitsSeconds = [5, 60, 75];
export const meanGapSeconds = 10;
export const eventBytes = 1_000;

export async function startEndpoints(count, certificate) {
  const child = forkScript("everyday/endpoints-process.ts", {});
  const ask = async (message) => child.send(message) && (await once(child, "message"))[0];
  return {
    all: await ask({ count, certificate, idleLimitsSeconds }),
    /** Waits for this many more distinct events, and returns what has been counted since the last call. */
    collect: (expected) => ask({ expected }),
    stop: child.end,
  };
}

/** Gives `use` ways to emit, each event in a transaction of its own. They return how many they emitted. */
export async function withEmitter(db, use) {
  const pool = new pg.Pool({ connectionString: db.url, max: 8 }).on("error", () => {});
  const random = seededRandom();

  async function follow(timetable) {
    const startedAt = now();
    const emits = [];
    for (const { atMs, customer } of timetable) {
      const waitMs = startedAt + atMs - now();
      if (waitMs > 0) await sleep(waitMs);
      const data = sampleData(now(), eventBytes);
      emits.push(
        pool.query("select weave.emit($1, 'order.paid', $2::json)", [customer.environment_id, data]),
      );
    }
    return (await Promise.all(emits)).length;
  }
  const gapMs = (customers) => (1000 * meanGapSeconds) / customers.length;

  return use({
    onceEach: (customers) =>
      follow(customers.map((customer, n) => ({ atMs: n * gapMs(customers), customer }))),
    /** Events are independent of each other, so an endpoint's gaps run from nothing to over a minute. */
    atRandom(customers, seconds) {
      const timetable = [];
      for (let atMs = 0; atMs < 1000 * seconds; atMs += -Math.log(random()) * gapMs(customers)) {
        timetable.push({ atMs, customer: customers[Math.floor(random() * customers.length)] });
      }
      return follow(timetable);
    },
  }).finally(() => pool.end());
}
