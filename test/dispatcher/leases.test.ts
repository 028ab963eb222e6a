import { afterEach, beforeEach, expect, test } from "vitest";
import { eventually, hang, shortLeases, startInstallation, startReceiver } from "../harness/index.ts";

let weave;
let receiver;
beforeEach(async () => {
  [weave, receiver] = await Promise.all([
    startInstallation({ dispatcher: false, env: shortLeases }),
    startReceiver(hang),
  ]);
});
afterEach(() => Promise.all([weave.stop(), receiver.stop()]));

const outcomes = async (delivery) => (await weave.attempts(delivery)).map(({ outcome }) => outcome);

test("a dispatcher killed after the receiver commits leads to ACK_UNKNOWN and the same bytes again", async () => {
  await weave.subscribe(receiver);
  const doomed = await weave.startDispatcher();
  receiver.handler = () => (receiver.requests.length === 1 ? doomed.kill().then(() => 200) : 200);
  await weave.emit();
  await doomed.exited;
  await weave.startDispatcher();

  const [delivery] = await weave.until({ status: "delivered" });
  expect(await outcomes(delivery)).toEqual(["ACK_UNKNOWN", "ACK"]);
  const [first, second] = receiver.requests;
  expect(second.body).toEqual(first.body);
  expect(second.headers["x-weave-delivery-id"]).toBe(first.headers["x-weave-delivery-id"]);
});

test("a dispatcher frozen past its lease is replaced, and its late result overwrites nothing", async () => {
  await weave.subscribe(receiver, { retry: { delays_seconds: [] } });
  const frozen = await weave.startDispatcher();
  receiver.handler = () => frozen.signal("SIGSTOP") && 200;
  await weave.emit();
  await receiver.received(1);
  await weave.startDispatcher();
  const [incident] = await weave.until({ status: "incident" });
  expect(incident.code).toBe("DELIVERY_EXHAUSTED");

  frozen.signal("SIGCONT");
  await eventually(async () => (await frozen.metric("weave_fenced_out_total")) === 1);
  expect(await weave.deliveries()).toEqual([incident]);
  expect(await outcomes(incident)).toEqual(["ACK_UNKNOWN"]);
});

test("a stale token settles nothing, and nor does the right one after its expiry", async () => {
  const { destination_id } = await weave.subscribe(receiver);
  await weave.emit();
  const scope = [[weave.tenant_id], [weave.environment_id]];
  const [lease] = await weave.db.sql(
    "select * from weave.claim($1, $2, $3, '{1}', '{}', '{1000}', 60000, 5000)",
    [...scope, [destination_id]],
  );
  const refusedOf = (token) =>
    weave.db.sql(
      "select weave.settle($1, $2, $3, $4, '{delivered}', '{ACK}', '{200}', '{1}', '{}', '{}', '{}', '{}', '[]', false)",
      [...scope, [lease.delivery_id], [token]],
    );

  expect(await refusedOf(crypto.randomUUID())).toHaveLength(1);
  await weave.db.sql("update weave.queue set due = now() - interval '1 millisecond'");
  expect(await refusedOf(lease.token)).toHaveLength(1);
  expect(await weave.deliveries()).toMatchObject([{ status: "leased", attempts: 0 }]);

  await weave.db.sql("update weave.queue set due = now() + interval '1 minute'");
  expect(await refusedOf(lease.token)).toHaveLength(0);
  expect(await weave.deliveries()).toMatchObject([{ status: "delivered", attempts: 1 }]);
});

test("with capacity 4 / 10 / 1 there are never more than four sends in flight, and cursors give everyone a turn", async () => {
  let inFlight = 0;
  let most = 0;
  receiver.handler = async () => {
    most = Math.max(most, ++inFlight);
    // Slow at first, so that a busy machine's second search is not outrun by a hundred sends.
    const isEveryoneServed = new Set(receiver.requests.map(({ url }) => url)).size === 12;
    await new Promise((resolve) => setTimeout(resolve, isEveryoneServed ? 15 : 250));
    inFlight--;
    return 204;
  };
  const tenants = await Promise.all(Array.from({ length: 12 }, () => weave.newTenant()));
  for (const tenant of tenants) {
    await tenant.subscribe(receiver, { path: `/${tenant.tenant_id}` });
    await tenant.emitMany(20);
  }
  await weave.startDispatcher({
    WEAVE_DISPATCH_MAX_IN_FLIGHT: "4",
    WEAVE_DISPATCH_CANDIDATES: "10",
    WEAVE_DISPATCH_CLAIMS_PER_TURN: "1",
  });
  const requests = await receiver.received(240);

  expect(most).toBe(4);
  expect(new Set(requests.slice(0, 100).map(({ url }) => url)).size).toBe(12);
  const [{ last_tenant_id }] = await weave.db.sql("select * from weave.tenant_cursor");
  expect(tenants.map(({ tenant_id }) => tenant_id)).toContain(last_tenant_id);
});

test("on SIGTERM a send finishes and is recorded; on a second signal it is cancelled and stays recoverable", async () => {
  await weave.subscribe(receiver, { timeout_seconds: 30 });
  const stopping = (dispatcher) =>
    dispatcher.signal("SIGTERM") && eventually(() => dispatcher.output().includes('"stopping"'));

  const patient = await weave.startDispatcher();
  receiver.handler = () => stopping(patient).then(() => 204);
  await weave.emit();
  expect(await patient.exited).toBe(0);
  expect(await weave.deliveries()).toMatchObject([{ status: "delivered", attempts: 1 }]);

  receiver.handler = hang;
  const hurried = await weave.startDispatcher();
  await weave.emit();
  await receiver.received(2);
  await stopping(hurried);
  expect(await hurried.stop()).toBe(0);
  expect(await weave.deliveries({ status: "leased" })).toMatchObject([{ attempts: 0 }]);

  receiver.handler = () => 204;
  await weave.db.sql("update weave.queue set due = now()");
  await weave.startDispatcher();
  const [latest] = await weave.until({ status: "delivered" }, 2);
  expect(await outcomes(latest)).toEqual(["ACK_UNKNOWN", "ACK"]);
});

test("when the database is cut off while a key's head is in flight, the key moves on after one lease", async () => {
  await weave.subscribe(receiver, { ordered: true });
  const dispatcher = await weave.startDispatcher();
  const role = `weave_dispatcher_${weave.db.name}`;
  receiver.handler = async () => {
    receiver.handler = () => 204;
    await weave.db.sql(`revoke usage on schema weave from ${role}`);
    await weave.db.sql(
      "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'weave-dispatcher' and datname = current_database()",
    );
    return 204;
  };
  await weave.ok("POST", `${weave.E}/events/batch`, {
    events: [1, 2].map((n) => ({ type: "step.taken", data: n, ordering_key: "k" })),
  });
  await eventually(
    async () =>
      (await weave.db.sql("select from weave.queue where leased_at is not null and due < now()")).length ===
      1,
  );
  await weave.db.sql(`grant usage on schema weave to ${role}`);

  const [, head] = await weave.until({ status: "delivered" }, 2);
  expect(await outcomes(head)).toEqual(["ACK_UNKNOWN", "ACK"]);
  expect(receiver.requests.map(({ text }) => JSON.parse(text).payload.payload)).toEqual([1, 1, 2]);
  expect(await dispatcher.stop()).toBe(0);
});
