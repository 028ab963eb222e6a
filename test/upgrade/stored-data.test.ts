// One database of release 0.1.0 is upgraded, read back, and then delivered from. The tests run in order.
import { verify } from "@weave-outbox/receiver";
import { Webhook } from "standardwebhooks";
import { afterAll, expect, test } from "vitest";
import { clientOf } from "../harness/api-client.ts";
import { eventually, handleSecret, runOnce, runWeave, startReceiver, startWeave } from "../harness/index.ts";
import { expectedNow, newlyPaused } from "./intended-changes.ts";
import { readRecording, summarize } from "./recording.ts";
import { createReleasedDatabase, settingsOf } from "./released-database.ts";

const receiver = await startReceiver();
const recording = readRecording(receiver.url);
const { ids, tokens, secrets, named, sends } = recording;
const db = await createReleasedDatabase({ recording });
const env = { ...settingsOf(db, recording), WEAVE_DISPATCH_POLL_MS: "100" };
const application = `${db.name}_shop`;
await db.sql(`create role ${application} login password 'shop'`);
await runOnce(db.adminUrl, `grant weave_emitter to ${application}`);

const upgrade = await runWeave(["migrate"], { env });
if (upgrade.status !== 0) throw new Error(`The upgrade failed:\n${upgrade.stdout}${upgrade.stderr}`);
const processes = [await startWeave("api", env)];
const weave = clientOf(processes[0], db, {
  tenant_id: ids["<tenant 1>"],
  project_id: ids["<project 1>"],
  environment_id: ids["<env 1>"],
  token: tokens.admin,
});

afterAll(async () => {
  await Promise.all([receiver.stop(), ...processes.map((started) => started.kill())]);
  await runOnce(db.adminUrl, `drop role ${application}`);
  await db.drop();
});

async function read(path, token) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const { status, body } = await weave.request(
      "GET",
      path + (cursor && `?cursor=${cursor}`),
      undefined,
      token,
    );
    if (!body.items) return { status, body, items };
    items.push(...body.items);
    cursor = body.next_cursor;
  }
  return { status: 200, items };
}

test("the recording has every status and incident code", () => {
  const { records } = recording.responses.find(({ path }) => path === `${weave.E}/deliveries`);
  const seen = (field) =>
    [...new Set(records.map((delivery) => delivery[field]))].filter(Boolean).sort().join(" ");
  expect(seen("status")).toBe("delivered incident leased pending retry");
  expect(seen("code")).toBe(
    "ACK ACK_UNKNOWN AUTHORITY_REVOKED DELIVERY_EXHAUSTED DELIVERY_EXPIRED DELIVERY_FAILED RECEIVER_FAILURE",
  );
});

// A response may gain fields, which toMatchObject allows.
test("every response is what the old release returned, to each of its tokens and portal links", async () => {
  for (const recorded of recording.responses) {
    const { path, as, status, body, records, added } = expectedNow(named(recorded));
    const got = named(await read(recorded.path, tokens[as]));
    expect.soft(got, `${path} as ${as}`).toMatchObject({ status, ...(body && { body }) });
    expect.soft(got.items.length, `items of ${path} as ${as}`).toBe(records.length + added);
    for (const [n, record] of records.entries()) {
      const key = ["id", "destination_id"].find((key) => record[key]);
      const item = key ? got.items.find((item) => item[key] === record[key]) : got.items[n];
      expect.soft(item, `${record.id ?? record.name} in ${path} as ${as}`).toMatchObject(record);
    }
  }
});

test("the tenant's statistics include the attempts from before the upgrade", async () => {
  const [tallied] = await db.sql(
    "select sum(acknowledged)::int acknowledged, sum(failed)::int failed from weave.attempt_tallies where tenant_id = $1",
    [weave.tenant_id],
  );
  expect(tallied.failed).toBeGreaterThan(0);
  expect(await weave.ok("GET", `${weave.T}/statistics?period=week`)).toMatchObject(tallied);
});

test.each(["subscriptions", "deliveries", "events", "connections", "connection-source-bindings"])(
  "each of the %s is found by its old id",
  async (kind) => {
    const recorded = recording.responses.find(({ path }) => path === `${weave.E}/${kind}`);
    const { records } = expectedNow(named(recorded));
    expect(records.length).toBeGreaterThan(0);
    for (const record of records) {
      const { body } = await weave.request("GET", `${recorded.path}/${ids[record.id]}`);
      expect.soft(named(body), record.id).toMatchObject(record);
    }
  },
);

const paused = ["paused", "gone", "revoked-later"];
const linesOf = (sent) => sent.map((one) => JSON.stringify(named(one)));

/** Waits until no delivery is unfinished, apart from those of these subscriptions. */
async function drained(...held) {
  const isBusy = ({ status, subscription_name: name }) =>
    !["delivered", "incident"].includes(status) && !["unpurged", ...held].includes(name);
  const busy = async () => named((await read(`${weave.T}/deliveries`)).items.filter(isBusy));
  await eventually(async () => expect(await busy()).toEqual([]), { intervalMs: 200 });
}

/** The old release sent a replayed event twice if its first delivery was still queued. Now it goes once. */
async function expectSent(recorded) {
  const wanted = [...new Set(linesOf(recorded))].sort();
  await receiver.received(wanted.length + newlyPaused.length);
  const isOld = ({ event }) => named(event) !== event;
  const sent = receiver.requests.map(summarize);
  expect(linesOf(sent.filter(isOld)).sort()).toEqual(wanted);
  const announced = sent.filter((one) => !isOld(one)).map(({ body }) => JSON.parse(body).data.subscription);
  expect(announced.sort()).toEqual(newlyPaused);
}

test("the backlog is delivered, each event once, and what the old release withheld is withheld", async () => {
  processes.push(await startWeave("dispatcher", env));
  await drained(...paused, "behind-incident");
  await expectSent(sends.started.filter(({ path }) => !paused.includes(path.slice(1))));
});

test("what waited behind a pause or an incident goes when it is released, and ordered events keep their order", async () => {
  for (const name of paused) await weave.ok("POST", `${weave.E}/subscriptions/${name}/resume`);
  const [head] = await weave.deliveries({ subscription: "behind-incident", status: "incident" });
  await weave.ok("POST", `${weave.E}/deliveries/${head.id}/close`);
  await drained();
  await expectSent([...sends.started, ...sends.released]);
  for (const ordered of ["/behind-retry", "/behind-incident"]) {
    const inOrder = (sent) => sent.filter(({ path }) => path === ordered);
    expect(inOrder(receiver.requests.map(summarize))).toEqual(inOrder([...sends.started, ...sends.released]));
  }
});

test("every request is signed with the secrets that its receiver already holds", () => {
  const formats = {
    plain: { format: "plain" },
    "weave-format": { format: "weave" },
    svix: { envelope: false },
  };
  for (const request of receiver.requests) {
    const [, name, reviewed] = request.url.split("/");
    for (const secret of reviewed ? [handleSecret] : secrets[name]) {
      const options = reviewed ? { format: "weave" } : formats[name];
      if (options) expect(verify(request, { secret, ...options }).id).toBe(summarize(request).event);
      else new Webhook(secret).verify(request.text, request.headers);
    }
  }
  const { text, headers } = receiver.requests.find(({ url }) => url === "/rotated");
  expect(() => new Webhook(recording.retiredSecret).verify(text, headers)).toThrow("No matching signature");
});

test("the application's login, its emit statements and its idempotency keys still work", async () => {
  const before = receiver.requests.length;
  const url = Object.assign(new URL(db.url), { username: application, password: "shop" }).href;
  const withheld = ["disabled", "revoked", "reviewed-revoked", "reviewed-disabled", "reviewed-ownerless"];
  await runOnce(
    url,
    ...withheld.map((type) => `select weave.emit('default/default/default', '${type}', '{}')`),
    `select weave.emit('default/default/default', 'pending', '{"z":1.0,"big":12345678901234567890,"s":"é\\u0000"}', 'once')`,
    `select weave.emit('${weave.environment_id}', 'saved-again', json_build_object('n', 1))`,
    "select weave.emit(scope => 'default/customer/live', type => 'new', data => '{}', create_scope => true)",
    {
      text: "select weave.emit($1::text, $2::text, $3::text::json, $4::text, $5::text, $6::boolean)::text as id",
      values: ["default/default/default", "behind-retry", "{}", "new-key", "order-1", false],
    },
  );
  await drained("revoked");
  expect(
    receiver.requests
      .slice(before)
      .map(({ url }) => url)
      .sort(),
  ).toEqual(["/behind-retry", "/customer", "/saved-again"]);
});

test("old incidents can be retried, and old subscriptions saved, by the operator and through a portal link", async () => {
  for (const name of ["rejected", "unreachable", "exhausted", "unknown", "expired", "parked-on-old-url"]) {
    const [incident] = await weave.deliveries({ subscription: name });
    await weave.ok("POST", `${weave.E}/deliveries/${incident.id}/retry`);
    await weave.until({ subscription: name, status: "delivered" });
    expect(receiver.requests.filter(({ url }) => url.startsWith(`/${name}`)).map(({ url }) => url)).toEqual([
      `/${name}`,
    ]);
  }
  for (const [name, token] of [
    ["moved", tokens.admin],
    ["portal", tokens.portal],
  ]) {
    await weave
      .at({ token })
      .subscribeByUrl(receiver, { name, event_types: [name], url: `${receiver.url}/${name}/new` });
    await weave.emit(name);
    const { text, headers } = await eventually(
      () => receiver.requests.find(({ url }) => url === `/${name}/new`) ?? false,
    );
    new Webhook(secrets[name][0]).verify(text, headers);
  }
});

test("a purge that was waiting is finished, and doctor finds no fault", async () => {
  const left = "select from weave.events where environment_id = $1";
  await eventually(async () => (await db.sql(left, [ids["<env 5>"]])).length === 0);
  expect(await runWeave(["doctor"], { env })).toMatchObject({ status: 0 });
});
