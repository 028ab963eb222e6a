import { readFile } from "node:fs/promises";
import { alternate, judge, median, whole } from "./figures.ts";
import { measurePeer, tunings } from "./peers/measure.ts";
import { drainBacklog, withRig } from "./rig.ts";

const deliveries = 100_000;
const tuningDeliveries = 30_000;
const rounds = 3;

const peers = {
  "no database (the ceiling)": ["ceiling", "none"],
  "graphile-worker, no history": ["graphile-worker", "none"],
  "graphile-worker, attempts by the row": ["graphile-worker", "row"],
  "graphile-worker, attempts by the batch": ["graphile-worker", "batch"],
  "pg-boss, no history": ["pg-boss", "none"],
  "pg-boss, attempts by the row": ["pg-boss", "row"],
  "pg-boss, attempts by the batch": ["pg-boss", "batch"],
};

export function measureWeave({ withWeave, receiver }) {
  return withWeave(async (weave) => {
    await weave.subscribe(receiver);
    const { dispatcher, ...result } = await drainBacklog(weave, receiver, [weave], deliveries);
    const [{ acknowledged }] = await weave.db.sql(
      "select count(*)::integer as acknowledged from weave.attempts where outcome = 'ACK'",
    );
    if (acknowledged !== deliveries) throw new Error(`Only ${acknowledged} acknowledgments were recorded.`);
    const peakKiB = /VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${dispatcher.pid}/status`, "utf8"))[1];
    return { ...result, peakMB: (peakKiB * 1024) / 1e6 };
  });
}

async function bestTuning(rig, peer, history) {
  const tried = [];
  for (const tuning of tunings[peer])
    tried.push({ tuning, ...(await measurePeer(rig, peer, history, tuning, tuningDeliveries)) });
  return tried.sort((a, b) => b.rate - a.rate)[0].tuning;
}

export default () =>
  withRig(async (rig) => {
    const measurements = { "Weave Outbox": () => measureWeave(rig) };
    for (const [name, [peer, history]] of Object.entries(peers)) {
      const tuning = await bestTuning(rig, peer, history);
      console.log(`${name} is best at ${JSON.stringify(tuning)}`);
      measurements[name] = () => measurePeer(rig, peer, history, tuning, deliveries);
    }
    const results = await alternate(rounds, measurements);
    const rateOf = (name) => median(results[name].map(({ rate }) => rate));
    const ours = results["Weave Outbox"];
    const ratioTo = (name) => rateOf("Weave Outbox") / rateOf(name);

    console.log(
      `\n${whole(deliveries)} deliveries with bodies of ${ours[0].bodyBytes} bytes, median of ${rounds}`,
    );
    console.table(
      Object.entries(results).map(([sender, runs]) => ({
        sender,
        "deliveries/s": whole(rateOf(sender)),
        runs: runs.map(({ rate }) => whole(rate)).join(" "),
        duplicates: runs.reduce((sum, { duplicates }) => sum + duplicates, 0),
        "ours/theirs": ratioTo(sender).toFixed(2),
      })),
    );
    judge(
      "times graphile-worker recording attempts by the row",
      ratioTo("graphile-worker, attempts by the row"),
      ">=",
      2.5,
    );
    judge("share of the ceiling", ratioTo("no database (the ceiling)"), ">=", 0.5);
    judge("the dispatcher's peak resident MB", Math.max(...ours.map(({ peakMB }) => peakMB)), "<=", 256);
  });
