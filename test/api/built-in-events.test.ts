import { randomUUID } from "node:crypto";
import { builtInEventTypes } from "@weave-outbox/core";
import { expect, onTestFinished, test } from "vitest";
import { addEnvironment, expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation();
const definition = { kind: "workflow", name: "billing", version: "1.0.0", digest: "sha256:aa" };

async function setUp() {
  const tenant = await weave.newTenant();
  const receiver = await testReceiver();
  await tenant.subscribe(receiver, { event_types: builtInEventTypes });
  const run = randomUUID();
  return {
    tenant,
    receiver,
    run,
    transition: (body) => tenant.request("POST", `${tenant.E}/runs/${run}/transitions`, body),
    publish: (more = {}) => tenant.request("POST", `${tenant.P}/definitions`, { ...definition, ...more }),
    activate: ({ id }) => tenant.request("POST", `${tenant.E}/activations`, { version_id: id }),
    retire: ({ id }) => tenant.request("POST", `${tenant.E}/activations/${id}/retire`),
  };
}

test("each change sends one event of controlled metadata, however often it is replayed", async () => {
  const { tenant, receiver, run, transition, publish, activate, retire } = await setUp();
  async function thrice(change) {
    const [first, ...replays] = await Promise.all([change(), change(), change()]);
    for (const { body } of replays) expect(body).toEqual(first.body);
    return first.body;
  }
  const moved = await thrice(() => transition({ status: "waiting", sequence: 7 }));
  const published = await thrice(publish);
  const activated = await thrice(() => activate(published));
  const retired = await thrice(() => retire(activated));

  expect(await tenant.deliveries()).toHaveLength(4);
  const sent = (await receiver.received(4)).map(({ text }) => JSON.parse(text).payload);
  const { tenant_id, project_id } = tenant;
  for (const [type, { event_id }, id, payload, environment_id = tenant.environment_id] of [
    ["run.transition", moved, run, { sequence: 7, status: "waiting" }],
    ["definition.published", published, published.id, {}, null],
    ["activation.activated", activated, activated.id, { revision: 1 }],
    ["activation.retired", retired, activated.id, { revision: 1 }],
  ]) {
    expect(sent).toContainEqual({
      version: "weave/integration/v1",
      type,
      event_id,
      correlation_id: id,
      resource_id: id,
      emitted_at: expect.any(String),
      scope: { tenant_id, project_id, environment_id },
      payload: { revision: null, sequence: null, status: null, ...payload },
    });
  }
});

test("without a sequence, only a changed status takes the next number", async () => {
  const { tenant, transition } = await setUp();
  const sequences = [];
  for (const status of ["queued", "running", "running", "waiting", "running"]) {
    sequences.push((await transition({ status })).body.sequence);
  }
  expect(sequences).toEqual([1, 2, 2, 3, 4]);
  expect(await tenant.deliveries()).toHaveLength(4);
});

test("the same identity with other content is a conflict", async () => {
  const { tenant, transition, publish } = await setUp();
  await transition({ status: "running", sequence: 1 });
  await publish();
  expectProblem(
    await transition({ status: "failed", sequence: 1 }),
    409,
    "WV-IDEMPOTENCY-CONFLICT",
    "/sequence",
  );
  expectProblem(await publish({ digest: "sha256:bb" }), 409, "WV-VERSION-CONFLICT", "/digest");
  expect(await tenant.deliveries()).toHaveLength(2);
});

test("going back to an earlier version is a new activation", async () => {
  const { publish, activate } = await setUp();
  const versions = [(await publish()).body, (await publish({ version: "2.0.0" })).body];
  const revisions = [];
  for (const version of [...versions, versions[0]]) revisions.push((await activate(version)).body.revision);
  expect(revisions).toEqual([1, 2, 3]);
  expectProblem(await activate({ id: randomUUID() }), 404, "WV-NOT-FOUND");
});

test("a publication reaches every environment of its project, and an activation only its own", async () => {
  const { tenant, receiver, publish, activate } = await setUp();
  const staging = await addEnvironment(tenant, "staging");
  const otherProject = await addEnvironment(tenant, "live", "other");
  for (const place of [staging, otherProject])
    await place.subscribeByUrl(receiver, { event_types: builtInEventTypes });
  await staging.subscribeByUrl(receiver, { event_types: ["*", "definition.*"] });

  await activate((await publish()).body);
  await tenant.until({ status: "delivered" }, 2);
  await staging.until({ status: "delivered", event_type: "definition.published" });
  expect(await staging.deliveries()).toHaveLength(1);
  expect(await otherProject.deliveries()).toEqual([]);
});

test("a failed append rolls its change back", async () => {
  const { tenant, run, transition, publish, activate, retire } = await setUp();
  const live = (await activate((await publish()).body)).body;
  const next = (await publish({ version: "2.0.0" })).body;
  const lists = [
    ...[`runs/${run}/transitions`, "activations"].map((route) => `${tenant.E}/${route}`),
    `${tenant.P}/definitions`,
    `${tenant.T}/audit`,
  ];
  const records = async () => [
    ...(await Promise.all(lists.map((path) => tenant.ok("GET", path)))),
    await weave.db.sql("select count(*) from weave.events"),
  ];
  const before = await records();

  await weave.db.sql("alter table weave.deliveries add constraint broken check (false) not valid");
  onTestFinished(() => weave.db.sql("alter table weave.deliveries drop constraint broken"));
  const changes = [
    transition({ status: "running" }),
    publish({ version: "3" }),
    activate(next),
    retire(live),
  ];
  for (const response of await Promise.all(changes)) {
    expectProblem(response, 500, "WV-INTERNAL");
    expect(response.text).not.toContain("broken");
  }
  expect(await records()).toEqual(before);
});

test("a grant on one definition's name covers its whole life, and no other's", async () => {
  const { tenant, publish, activate } = await setUp();
  const limited = tenant.at(
    await tenant.member(["developer", "deployer"].map((role) => ({ role, resources: ["mine"] }))),
  );
  const version = await limited.ok("POST", `${tenant.P}/definitions`, { ...definition, name: "mine" });
  const own = await limited.ok("POST", `${tenant.E}/activations`, { version_id: version.id });
  expect((await limited.ok("POST", `${tenant.E}/activations/${own.id}/retire`)).retired_at).not.toBeNull();

  const other = (await activate((await publish()).body)).body;
  for (const [path, body] of [
    [`${tenant.P}/definitions`, definition],
    [`${tenant.E}/activations`, { version_id: other.version_id }],
    [`${tenant.E}/activations/${other.id}/retire`],
  ]) {
    expectProblem(await limited.request("POST", path, body), 403, "WV-FORBIDDEN");
  }
});
