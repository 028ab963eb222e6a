// Emits numbered events through a product's API, and keeps account of each until it has arrived everywhere.
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { now } from "../rig/figures.ts";
import { clients, post } from "../rig/http-load.ts";
import { sampleData } from "../rig/sample-data.ts";

const throttledPauseMs = 50;

// Numbers are never used again, so a late delivery cannot count in another scenario.
let lastNumber = 0;

/** Runs `use` with a new account. Unless refusals are expected, one that is not a rate limit fails it. */
export async function withTraffic({ api, receiver }, use, { bytes = 0, expectsRefusals = false } = {}) {
  const pool = new Pool(api.origin, { connections: clients, headersTimeout: 30_000 });
  const headers = ["content-type", "application/json", "authorization", api.authorization];
  const awaited = new Map();
  const tally = { expected: 0, throttled: 0, arrivals: [], latencies: [] };
  let failure;

  const stopListening = receiver.onAccepted((n, endpoint, at) => {
    const event = awaited.get(n);
    if (!(event?.missing & (1 << endpoint))) return;
    event.missing &= ~(1 << endpoint);
    if (event.missing === 0) awaited.delete(n);
    tally.arrivals.push(at);
    tally.latencies.push(at - event.sentAt);
  });

  /** Answers the event, which says whether the API acknowledged it and whether it is still `missing`. */
  async function emit({ path, body, endpoints }) {
    const n = ++lastNumber;
    const event = { sentAt: now(), missing: 2 ** endpoints - 1, acknowledged: false };
    awaited.set(n, event);
    tally.expected += endpoints;
    const request = { method: "POST", path, headers, body: body(sampleData(n, bytes)) };
    const send = () => post(pool, request).catch((error) => error.code ?? error.message);
    let status = await send();
    while (status === 429 && !expectsRefusals) {
      tally.throttled++;
      status = await sleep(throttledPauseMs).then(send);
    }
    event.acknowledged = status >= 200 && status < 300;
    if (!event.acknowledged && !expectsRefusals) failure ??= new Error(`An emit was answered ${status}.`);
    return event;
  }
  const outstanding = () => tally.expected - tally.arrivals.length;

  async function waitUntil(isDone, seconds) {
    const deadline = now() + 1000 * seconds;
    while (!isDone() && !failure && now() < deadline) await sleep(10);
    if (failure) throw failure;
  }

  const traffic = {
    tally,
    emit,
    outstanding,
    waitUntil,
    /** The time so far of each event that has not arrived. */
    waitingMs: () => [...awaited.values()].map(({ sentAt }) => now() - sentAt),

    /** Every client emits, to the customers in turn, as fast as it is answered and the bound allows. */
    async flood(customers, goesOn, mostOutstanding = () => Infinity) {
      let turn = 0;
      async function runClient() {
        while (goesOn() && !failure) {
          if (outstanding() >= mostOutstanding()) await sleep(20);
          else await emit(customers[turn++ % customers.length]);
        }
      }
      await Promise.all(Array.from({ length: clients }, runClient));
    },

    /** Emits on a timetable, however slowly the API answers. Answers the events. */
    async pace(nextCustomer, nextGapMs, goesOn) {
      const emits = [];
      for (let due = now(); goesOn(emits.length) && !failure; due += nextGapMs()) {
        const waitMs = due - now();
        if (waitMs > 0) await sleep(waitMs);
        emits.push(emit(nextCustomer(emits.length)));
      }
      return Promise.all(emits);
    },

    /** Fails unless everything arrives. It waits as long as deliveries keep coming. */
    async allArrive(patienceSeconds = 45) {
      do {
        const before = outstanding();
        await waitUntil(() => outstanding() < before || before === 0, patienceSeconds);
        if (before > 0 && outstanding() === before) {
          throw new Error(
            `${before} of ${tally.expected} had not arrived ${patienceSeconds} s after the rest.`,
          );
        }
      } while (outstanding() > 0);
    },
  };
  try {
    const result = await use(traffic);
    if (failure) throw failure;
    return result;
  } finally {
    failure ??= new Error("The scenario is over.");
    stopListening();
    await pool.destroy();
  }
}

/** A condition that holds for this long from now. */
export function forSeconds(seconds) {
  const end = now() + 1000 * seconds;
  return () => now() < end;
}
