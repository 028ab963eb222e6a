import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { findBinaries } from "@weave-outbox/local-postgres";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { connect, eventually, runOnce, runWeave, startInstallation, startWeave } from "../harness/index.ts";
import { testReceiver } from "../harness/scenario.ts";
import { startPrivateServer } from "../harness/server.ts";
import { runDocumented, statements } from "./documented.ts";

/** Everything that protects the schema, with the roles called what they are for. */
async function protections(url) {
  const text = `
    select relname as name, concat_ws(' ', relrowsecurity, relforcerowsecurity,
      array(select polname from pg_policy where polrelid = c.oid order by 1),
      has_table_privilege('weave_api_' || current_database(), oid, 'select'),
      has_table_privilege('weave_dispatcher_' || current_database(), oid, 'select')) as state
    from pg_class c where relnamespace = 'weave'::regnamespace and relkind = 'r'
    union all
    select proname, has_function_privilege('weave_emitter', oid, 'execute')::text
    from pg_proc where pronamespace = 'weave'::regnamespace
    order by 1, 2`;
  const client = await connect(url);
  return (await client.query(text).finally(() => client.end())).rows;
}

// Both clusters come from local binaries, so that pg_dump is of their version.
test.skipIf(!findBinaries())(
  "the documented dump restores into a new cluster, under other names and logins",
  { timeout: 120_000 },
  async () => {
    const [source, target] = await Promise.all([startPrivateServer(), startPrivateServer()]);
    onTestFinished(() => Promise.all([source.stop(), target.stop()]));
    const folder = await mkdtemp(path.join(tmpdir(), "weave-dump-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    const weave = await startInstallation({ serverUrl: source.url });
    onTestFinished(() => weave.stop());

    const [customer, flaky] = [await testReceiver(), await testReceiver(() => 500)];
    const { secret } = await weave.subscribeByUrl(customer);
    await weave.subscribe(flaky, { event_types: ["early"], retry: { delays_seconds: [] } });
    const early = await weave.emit("early", 1, { idempotency_key: "once" });
    const [incident] = await weave.until({ status: "incident" });
    await weave.until({ status: "delivered" });
    await weave.dispatcher.stop();
    await weave.request("POST", `${weave.E}/events`, '{"type":"waiting","data":{"z":1.0,"s":"é\\u0000"}}');
    await runDocumented("pg_dump", folder, weave.db.url);
    await weave.api.stop();

    const urlOf = (username) =>
      Object.assign(new URL(target.url), { username, password: "change-me", pathname: "weave" }).href;
    await runOnce(target.url, ...statements("create role weave_owner"));
    await runDocumented("pg_restore", folder, urlOf("weave_owner"));
    await runOnce(urlOf("weave_owner"), ...statements("create role api"));
    expect(await protections(urlOf("weave_owner"))).toEqual(await protections(weave.db.url));

    // On the old port, so that the old client and token now reach the restored copy.
    const env = {
      ...weave.settings,
      WEAVE_DATABASE_URL: urlOf("api"),
      WEAVE_SCHEDULER_DATABASE_URL: urlOf("dispatcher"),
      WEAVE_PORT: new URL(weave.url).port,
    };
    const restored = await startWeave("serve", env);
    onTestFinished(() => restored.kill());
    const [, waiting] = await customer.received(2);
    expect(waiting.text).toContain('"data":{"z":1.0,"s":"é\\u0000"}');
    expect(new Webhook(secret).verify(waiting.text, waiting.headers)).toMatchObject({ type: "waiting" });

    flaky.handler = () => 204;
    await weave.ok("POST", `${weave.E}/deliveries/${incident.id}/retry`);
    expect(await weave.emit("early", 1, { idempotency_key: "once" })).toEqual(early);
    await weave.subscribeByUrl(customer, { event_types: ["late"] });
    await runOnce(urlOf("shop"), `select weave.emit('${weave.scope}', 'late', '2')`);
    await weave.until({ status: "delivered" }, 5);
    expect((await weave.attempts(incident)).map(({ outcome }) => outcome)).toEqual([
      "RECEIVER_FAILURE",
      "ACK",
    ]);
    await eventually(async () => expect(await runWeave(["doctor"], { env })).toMatchObject({ status: 0 }));
  },
);
