import { fastest, medians, now } from "./rig/figures.ts";
import { emitOverHttp } from "./rig/http-load.ts";
import { compare } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";
import { ofEach } from "./rig/systems.ts";
import { cpuMicroseconds } from "./rig/usage.ts";

const peers = ["graphile-worker", "pg-boss"];

async function emitRate(rig, api, seconds) {
  const [databaseBefore, apiBefore, startedAt] = [rig.databaseCpu(), cpuMicroseconds(api.pid), now()];
  const sent = await emitOverHttp(api, () => now() < startedAt + 1000 * seconds);
  return {
    rate: (1000 * sent) / (now() - startedAt),
    databaseCpu: (rig.databaseCpu() - databaseBefore) / sent,
    apiCpu: (cpuMicroseconds(api.pid) - apiBefore) / sent,
  };
}

export default () =>
  withRig(async (rig) => {
    const measure = async ({ api }) => (await emitRate(rig, api, 2)) && emitRate(rig, api, 5);
    const results = await medians(3, ofEach(rig, ["Weave", ...peers], { path: "/hook" }, measure));
    compare("HTTP emit, 64 clients", results.Weave.rate, "/s", fastest(results, peers));
  });
