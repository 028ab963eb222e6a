import { eventually } from "../harness/index.ts";
import { drainBacklog } from "./rig/draining.ts";
import { now, whole } from "./rig/figures.ts";
import { withRig } from "./rig/rig.ts";
import { seedCustomers } from "./rig/seeding.ts";

const events = 50_000;

/** Events removed a second, from the start of a dispatcher until it logs that it is done. */
async function removalRate(weave, env, done) {
  const dispatcher = await weave.startDispatcher(env);
  const startedAt = now();
  await eventually(() => dispatcher.output().includes(done), { timeoutMs: 120_000 });
  const seconds = (now() - startedAt) / 1000;
  const [{ count }] = await weave.db.sql("select count(*) from weave.events");
  return whole((events - count) / seconds);
}

export default () =>
  withRig(async (rig) => {
    const { withWeave, receiver } = rig;
    const withHistory = (use) =>
      withWeave(async (weave) => {
        const customers = await seedCustomers(weave, weave.tenant_id, 1, `${receiver.url}/hook`);
        await drainBacklog(rig, weave, customers, events);
        await use(weave, customers[0]);
      });

    await withHistory(async (weave) => {
      for (const table of ["events", "deliveries", "attempts"]) {
        const [{ bytes }] = await weave.db.sql("select pg_total_relation_size($1) as bytes", [
          `weave.${table}`,
        ]);
        console.log(`${table}: ${whole(bytes / events)} bytes each, with indexes`);
      }
      const rate = await removalRate(weave, { WEAVE_RETENTION_DAYS: "0.000001" }, "finished a pass");
      console.log(`retention: ${rate} delivered events a second`);
    });

    await withHistory(async (weave, { project_id }) => {
      await weave.ok("DELETE", `${weave.T}/projects/${project_id}`);
      console.log(
        `purge: ${await removalRate(weave, {}, "purged a deleted scope")} delivered events a second`,
      );
    });
  });
