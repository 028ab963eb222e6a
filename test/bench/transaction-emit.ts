import { runOnce } from "../harness/index.ts";
import { medians } from "./rig/figures.ts";
import { compare } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";
import { ofEach } from "./rig/systems.ts";
import { withWriters, writeFor } from "./rig/writers.ts";

const peer = "graphile-worker";
const cases = {
  "1 writer": { writers: 1, delayUs: 0 },
  "32 writers": { writers: 32, delayUs: 0 },
  "1 writer, 2 ms commits": { writers: 1, delayUs: 2_000 },
  "32 writers, 2 ms commits": { writers: 32, delayUs: 2_000 },
};

export default () =>
  withRig(async (rig) => {
    async function measure(system) {
      const rates = {};
      for (const [name, { writers, delayUs }] of Object.entries(cases)) {
        const alter = `alter database ${system.db.name} set`;
        await runOnce(
          system.db.adminUrl,
          `${alter} commit_delay = ${delayUs}`,
          `${alter} commit_siblings = 0`,
        );
        const run = async (all) => (await writeFor(0.7, all)) && writeFor(2, all);
        rates[name] = (await withWriters(system, writers, run)).rate;
      }
      return rates;
    }
    const results = await medians(3, ofEach(rig, ["Weave", peer], { path: "/hook" }, measure));
    for (const name of Object.keys(cases)) {
      compare(`Emit in a transaction, ${name}`, results.Weave[name], "/s", [peer, results[peer][name]]);
    }
  });
