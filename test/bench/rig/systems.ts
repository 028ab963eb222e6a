// Weave and its peers, running whole: an HTTP endpoint, a way to emit in a transaction, and perhaps a worker.
import { emit, rawJson } from "@weave-outbox/emit";
import { bossBatches, graphileBatches, quickTunings } from "../peers/contenders.ts";
import { makeJob } from "../peers/jobs.ts";
import { withPeer } from "../peers/measure.ts";
import { secret } from "./rig.ts";

const poolSize = 32;

function peerSystem(peer, tuning) {
  return (rig, { path, sending }, use) =>
    withPeer(rig, peer, async ({ db, start }) => {
      const target = rig.receiver.url + path;
      const { url, pid } = await start("api", { target, poolSize });
      if (sending) await start("worker", { work: {}, history: "batch", ...tuning });
      const emitIn = (client, data) =>
        client.query("select id from graphile_worker.add_job('deliver', $1)", [makeJob(target, data)]);
      return use({ db, api: { url, pid, path: "/events", token: secret }, emitIn });
    });
}

export const systems = {
  Weave: (rig, { path, sending }, use) =>
    rig.withWeave(async (weave) => {
      await weave.subscribeByUrl(rig.receiver, { url: rig.receiver.url + path, format: "weave", secret });
      if (sending) await weave.startDispatcher();
      const emitIn = (client, data) =>
        emit(client, { scope: weave.scope, type: "order.paid", data: rawJson(data) });
      const api = { url: weave.url, pid: weave.api.pid, path: `${weave.E}/events`, token: weave.token };
      return use({ db: weave.db, api, emitIn });
    }),
  "graphile-worker": peerSystem("graphile-worker", { ...quickTunings[graphileBatches], concurrency: 256 }),
  "pg-boss": peerSystem("pg-boss", quickTunings[bossBatches]),
};

/** The same measurement of each of these systems, by name. */
export function ofEach(rig, names, setup, measure) {
  return Object.fromEntries(
    names.map((name) => [name, () => systems[name](rig, setup, (system) => measure(system, name))]),
  );
}
