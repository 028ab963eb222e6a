import { Webhook } from "svix";
import { expect, onTestFinished, test } from "vitest";
import { openWorkspace } from "../cli/terminal.ts";
import { expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import {
  addCustomers,
  callSvix,
  hiddenValues,
  liveOf,
  privateKey,
  runImport,
  secret,
  uuidOfCustomer,
} from "./customers.ts";
import { startStandIn } from "./stand-in.ts";

const weave = sharedInstallation();
const counts = (some) => ({ created: 0, updated: 0, unchanged: 0, failed: 0, ...some });

async function setUp() {
  const [svix, receiver] = [await startStandIn(), await testReceiver()];
  onTestFinished(svix.stop);
  const { tenant, cli } = await openWorkspace(weave, onTestFinished);
  const ids = await addCustomers(svix, receiver.url);
  svix.requests.length = 0;
  cli.save("hidden.json", `\ufeff${JSON.stringify(hiddenValues(ids), null, 2).replaceAll("\n", "\r\n")}\r\n`);
  const run = (...flags) => runImport(cli, svix, ...flags);
  const runWhole = (...flags) => run("--hidden-values", "hidden.json", ...flags);
  return { svix, receiver, tenant, cli, ids, run, runWhole, acme: liveOf(tenant, "acme") };
}

test("a dry run writes nothing, and reports what the import then does and what it cannot bring", async () => {
  const { svix, tenant, ids, run, runWhole, acme } = await setUp();
  const { stderr, printed, ...foreseen } = await run("--dry-run");
  expect(stderr).toMatch(/Read 1 of 3 event types.*dry run/s);
  expect((await tenant.ok("GET", `${tenant.T}/projects`)).items).toHaveLength(1);
  expect((await tenant.ok("GET", `${tenant.T}/event-types`)).items).toEqual([]);
  expect(await tenant.ok("GET", `${tenant.T}/subscription-defaults`)).toEqual({ updated_at: null });

  const report = await run();
  expect(report).toMatchObject(foreseen);
  expect(report).toMatchObject({
    status: 1,
    event_types: counts({ created: 3 }),
    applications: counts({ created: 3 }),
    endpoints: counts({ created: 4, failed: 2 }),
    errors: [
      {
        item: `${uuidOfCustomer}/keyed`,
        error: expect.stringMatching(/private key of whpk_.*--hidden-values/),
      },
      {
        item: "acme/guarded",
        error: expect.stringContaining(`Authorization header. Give it under ${ids.guarded}`),
      },
    ],
  });
  expect(report.left_out).toEqual(
    expect.arrayContaining([
      { item: "invoice.paid", what: "its earlier schemas (1)" },
      { item: "user.created", what: expect.stringContaining("feature flag beta") },
      { item: "acme", what: expect.stringMatching(/name, Acme; its metadata \(plan\); its limit of 50/) },
      { item: `${uuidOfCustomer}/${ids._odd}`, what: expect.stringContaining("uid _odd") },
    ]),
  );
  expect(await tenant.ok("GET", `${acme}/subscriptions/all`)).toMatchObject({
    description: "Everything",
    metadata: { team: "ops" },
    rate_limit_per_second: 20,
    timeout_seconds: 30,
    portal: true,
  });
  expect(await tenant.ok("GET", `${acme}/subscriptions/invoices`)).toMatchObject({
    event_types: ["invoice.paid"],
    filter: { $tags: { $in: ["eu", "uk"] } },
  });
  expect((await tenant.ok("GET", `${liveOf(tenant, "quiet")}/subscriptions`)).items).toEqual([]);

  expect((await tenant.ok("GET", `${tenant.T}/event-types`)).items).toMatchObject([
    {
      name: "invoice.paid",
      description: "An invoice was paid.",
      deprecated: false,
    },
    { name: "invoice.sent", deprecated: true },
    { name: "user.created" },
  ]);

  expect((await tenant.ok("GET", `${tenant.T}/event-types/invoice.paid`)).schema.required).toEqual(["id"]);

  const whole = await runWhole();
  expect(whole).toMatchObject({ status: 0, kept: [], endpoints: counts({ created: 2, unchanged: 4 }) });
  for (const hidden of [secret, privateKey, "hidden-by-svix", svix.token])
    expect(report.printed + whole.printed).not.toContain(hidden);
  expect(new Set(svix.requests.map(({ method }) => method))).toEqual(new Set(["GET"]));
});

test("imported receivers get Svix's wire format, and so does an endpoint that the customer adds", async () => {
  const { receiver, tenant, runWhole, acme } = await setUp();
  await runWhole();
  const link = await tenant.ok("POST", `${acme}/portal-links`, { event_types: ["*"] });
  const added = { name: "added", url: `${receiver.url}/added`, event_types: ["*"], secret };
  await tenant.ok("POST", `${acme}/subscriptions`, added, link.token);
  const { id } = await tenant.ok("POST", `${acme}/events`, { type: "user.created", data: { id: 7 } });

  expect((await tenant.ok("GET", `${acme}/deliveries?event_id=${id}`)).items).toHaveLength(3);
  const requests = Object.fromEntries((await receiver.received(3)).map((request) => [request.url, request]));
  expect(Object.keys(requests).sort()).toEqual(["/added", "/all", "/guarded"]);
  for (const { text, headers } of Object.values(requests)) {
    expect(headers["svix-id"]).toBe(id);
    expect(new Webhook(secret).verify(text, headers)).toEqual({ id: 7 });
  }
  expect(requests["/guarded"].headers).toMatchObject({
    authorization: "Bearer hidden-by-svix",
    "x-team": "it",
  });
});

test("a repeat brings Svix's changes, and undoes none made here unless it overwrites", async () => {
  const { svix, tenant, runWhole, acme } = await setUp();
  await runWhole();
  const read = (name) => tenant.ok("GET", `${acme}/subscriptions/${name}`);
  await callSvix(svix, "PATCH", "/app/acme/endpoint/invoices", { disabled: true, channels: null });
  await callSvix(svix, "PATCH", "/app/acme/endpoint/guarded", { description: "Changed in Svix" });
  await tenant.ok("POST", `${acme}/subscriptions/off/enable`);
  await tenant.ok("POST", `${acme}/subscriptions/all/secret/rotate`, {});
  await tenant.ok("POST", `${tenant.T}/event-types`, {
    event_types: [{ name: "user.created", description: "Ours" }],
  });
  await tenant.ok("DELETE", `${tenant.T}/projects/quiet`);
  await tenant.ok("PATCH", `${tenant.T}/subscription-defaults`, { envelope: null });

  expect(await runWhole()).toMatchObject({
    defaults: "kept, though they differ from Svix's in envelope",
    applications: counts({ unchanged: 3 }),
    endpoints: counts({ updated: 2, unchanged: 4 }),
    kept: [
      { item: "acme/all", because: "its secret was changed" },
      { item: "acme/off", because: "it was enabled" },
      { item: "quiet", because: "its project or environment was deleted" },
      { item: "user.created", because: "the catalogue describes it differently" },
    ],
  });
  expect([await read("invoices"), await read("off"), await read("guarded")]).toMatchObject([
    { enabled: false, filter: null },
    { enabled: true },
    { description: "Changed in Svix" },
  ]);
  expect(await runWhole("--overwrite")).toMatchObject({
    kept: [],
    event_types: { updated: 1 },
    applications: { created: 1 },
    endpoints: { updated: 2 },
  });
  expect((await read("off")).enabled).toBe(false);
});

test("a dry run counts on the types that the import would add to a catalogue", async () => {
  const { tenant, runWhole } = await setUp();
  await tenant.ok("POST", `${tenant.T}/event-types`, { event_types: [{ name: "our.own" }] });
  expect(await runWhole("--dry-run")).toMatchObject({ status: 0, endpoints: counts({ created: 6 }) });
  expect((await tenant.ok("GET", `${tenant.T}/event-types`)).items).toHaveLength(1);

  const real = { subscriptions: [{}], assume_event_types: ["invoice.paid"] };
  const refusal = await tenant.request("POST", `${tenant.T}/subscriptions/import`, real);
  expectProblem(refusal, 422, "WV-VALIDATION", "/assume_event_types");
});

test("a repeat leaves deleted event types deleted, unless it overwrites", async () => {
  const { tenant, runWhole, acme } = await setUp();
  const types = `${tenant.T}/event-types`;
  const names = async () => (await tenant.ok("GET", types)).items.map(({ name }) => name);
  await runWhole();
  await tenant.ok("DELETE", `${acme}/subscriptions/invoices`);
  await tenant.ok("DELETE", `${types}/invoice.paid`);
  await tenant.ok("POST", types, { event_types: [{ name: "our.own" }], remove_others: true });

  const deleted = ["acme/invoices", "invoice.paid", "invoice.sent", "user.created"];
  expect(await runWhole()).toMatchObject({
    errors: [],
    kept: deleted.map((item) => ({ item, because: "it was deleted" })),
  });
  expect(await names()).toEqual(["our.own"]);
  expect(await runWhole("--overwrite")).toMatchObject({ errors: [], kept: [], event_types: { created: 3 } });
  expect(await names()).toEqual(["invoice.paid", "invoice.sent", "our.own", "user.created"]);
});

test("a repeat names what an earlier import brought and Svix no longer has", async () => {
  const { svix, runWhole } = await setUp();
  await runWhole();
  await callSvix(svix, "PATCH", "/app/acme/endpoint/all", { uid: "renamed" });
  expect((await runWhole("--dry-run")).not_in_svix).toEqual([
    { item: "acme/all", remedy: expect.any(String) },
  ]);
});

test("a busy server is asked again, and an endpoint that is deleted meanwhile is reported", async () => {
  const { svix, ids, runWhole } = await setUp();
  const { handler } = svix;
  const refusals = [429, 503];
  svix.handler = (request, response) =>
    refusals.shift() ?? (request.url.includes(`/${ids.off}/`) ? 404 : handler(request, response));
  expect(await runWhole("--dry-run")).toMatchObject({
    endpoints: counts({ created: 5, failed: 1 }),
    errors: [{ item: "acme/off", error: "It was deleted in Svix during the import." }],
  });
});

test("a wrong token or address is named, and nothing is written", async () => {
  const { svix, receiver, tenant, cli } = await setUp();
  receiver.handler = (_, response) => void response.end("<html>");
  for (const [wrong, status, message] of [
    [{ token: "" }, 2, "Set SVIX_AUTH_TOKEN"],
    [{ token: "wrong" }, 2, "Svix refused the token"],
    [{ url: receiver.url }, 3, "is not that of Svix's API"],
  ]) {
    expect(await runImport(cli, { ...svix, ...wrong })).toMatchObject({
      status,
      stderr: expect.stringContaining(message),
    });
  }
  expect(await tenant.ok("GET", `${tenant.T}/subscription-defaults`)).toEqual({ updated_at: null });
});
