import { eventually } from "../../harness/index.ts";
import { now } from "./figures.ts";
import { seedCustomers, seedEvents, settleDatabase } from "./seeding.ts";
import { cpuMicroseconds, peakMB } from "./usage.ts";

/** Deliveries a second, from the first one's arrival until the last one's result is in the database. */
export async function drainRate({ done }, isRecorded) {
  const { firstAt, expected, requests, refusals } = await done;
  await eventually(isRecorded, { intervalMs: 10, timeoutMs: 120_000 });
  return { rate: (1000 * expected) / (now() - firstAt), duplicates: requests - expected, refusals };
}

export function nothingQueued(db, tenantId) {
  return async () =>
    (await db.sql("select from weave.queue where tenant_id = $1 limit 1", [tenantId])).length === 0;
}

/** Starts senders on a backlog, and measures its drain and the microseconds of CPU that each delivery took. */
export async function measureDrain(rig, { count, format }, startSenders, isRecorded) {
  const counting = await rig.receiver.expect(count, format);
  const [databaseBefore, receiverBefore] = [rig.databaseCpu(), cpuMicroseconds(rig.receiver.pid)];
  const senders = await startSenders();
  return {
    ...(await drainRate(counting, isRecorded)),
    databaseCpu: (rig.databaseCpu() - databaseBefore) / count,
    senderCpu: senders.reduce((sum, { pid }) => sum + cpuMicroseconds(pid), 0) / count,
    receiverCpu: (cpuMicroseconds(rig.receiver.pid) - receiverBefore) / count,
    peakMB: Math.max(...senders.map(({ pid }) => peakMB(pid))),
  };
}

/** Drains what is queued with dispatchers at their default settings, and checks that all of it is on record. */
export async function drainQueue(rig, weave, work) {
  const { dispatchers = 1, databaseUrl = weave.db.url } = work;
  const recorded = async () => Number((await weave.db.sql("select count(*) from weave.attempts"))[0].count);
  const before = await recorded();
  await settleDatabase(weave.db);
  const start = () => weave.startDispatcher({ WEAVE_DATABASE_URL: databaseUrl });
  const started = [];
  const startAll = async () => {
    started.push(...(await Promise.all(Array.from({ length: dispatchers }, start))));
    return started;
  };
  const result = await measureDrain(rig, work, startAll, nothingQueued(weave.db, weave.tenant_id));
  await Promise.all(started.map((dispatcher) => dispatcher.stop()));
  const attempts = (await recorded()) - before;
  if (attempts < work.count + result.refusals) throw new Error(`Only ${attempts} attempts were recorded.`);
  return result;
}

/**
 * Subscribes and queues a workload: `count` deliveries with `bytes` of data, in a `format`, to `urls`.
 * These are customers, each with events of its own, or with `fanOut` subscriptions to the same events.
 */
export async function queueWork(weave, { count, bytes, format = "weave", urls, fanOut }) {
  if (urls.length > 1 && !fanOut) {
    const customers = await seedCustomers(weave, weave.tenant_id, urls.length, urls);
    return seedEvents(weave.db, customers, count / urls.length, bytes);
  }
  for (const { origin, pathname: path } of urls.map((url) => new URL(url))) {
    await weave.subscribe({ url: origin }, { path, format });
  }
  return seedEvents(weave.db, [weave], count / urls.length, bytes);
}

export function drainWeave(rig, work) {
  return rig.withWeave(async (weave) => {
    await queueWork(weave, work);
    return drainQueue(rig, weave, work);
  });
}

export async function drainBacklog(rig, weave, customers, each) {
  await seedEvents(weave.db, customers, each);
  return drainQueue(rig, weave, { count: customers.length * each });
}
