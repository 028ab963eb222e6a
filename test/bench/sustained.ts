import { setTimeout as sleep } from "node:timers/promises";
import { fastest, medians, now, whole } from "./rig/figures.ts";
import { emitOverHttp } from "./rig/http-load.ts";
import { compare } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";
import { ofEach } from "./rig/systems.ts";

const peers = ["graphile-worker", "pg-boss"];
const periodSeconds = Number(process.env.BENCH_PERIOD_SECONDS ?? 20);
const maxBacklog = 5_000;

/** Clients emit as fast as they can while under 5,000 events are unacknowledged. Answers each period's rate. */
async function sustain({ receiver }, api, periods) {
  await receiver.expect(0);
  const rates = [];
  let received = 0;
  const load = emitOverHttp(api, async (sent) => {
    while (sent - received > maxBacklog && rates.length < periods) await sleep(10);
    return rates.length < periods;
  });
  while (rates.length < periods) {
    const [before, startedAt] = [received, now()];
    while (now() < startedAt + 1000 * periodSeconds) received = await sleep(20).then(receiver.received);
    rates.push((1000 * (received - before)) / (now() - startedAt));
  }
  await load;
  console.log(`  by period: ${rates.map(whole).join(" ")}`);
  return { rate: rates.reduce((a, b) => a + b) / periods, first: rates[0], last: rates.at(-1) };
}

export default () =>
  withRig(async (rig) => {
    // The peers run only their first period, before their tables have grown.
    const measure = ({ api }, name) => sustain(rig, api, name === "Weave" ? 5 : 1);
    const results = await medians(
      1,
      ofEach(rig, [...peers, "Weave"], { path: "/hook", sending: true }, measure),
    );
    const { rate, first, last } = results.Weave;
    compare("Sustained, emit to acknowledgment", rate, "/s", fastest(results, peers));
    compare("Sustained, the last fifth", last, "/s", ["its first fifth", first]);
  });
