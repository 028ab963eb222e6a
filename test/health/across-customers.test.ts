import { beforeAll, expect, onTestFinished, test } from "vitest";
import { explicitMode, openTerminal } from "../cli/terminal.ts";
import { eventually, startReceiver } from "../harness/index.ts";
import { addEnvironment, expectProblem, noRetries, sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation();
const customers = {};
const retriesLater = { retry: { delays_seconds: [3_600] } };

/** Follows the cursor to the end, two at a time. */
async function everyItem(path, query = {}, token?) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const terms = new URLSearchParams({ limit: 2, ...query, ...(cursor && { cursor }) });
    const page = await weave.ok("GET", `${weave.T}/${path}?${terms}`, undefined, token);
    items.push(...page.items);
    cursor = page.next_cursor;
  }
  return items;
}
const inState = async (state, token?) =>
  (await everyItem("subscription-health", state && { state }, token)).map((one) => one.project_name).sort();
const projects = async (query, token?) => (await everyItem("projects", query, token)).map(({ name }) => name);

beforeAll(async () => {
  const receiver = await startReceiver((request) => Number(request.url.slice(-3)));
  const closed = await startReceiver();
  await closed.stop();
  async function customer(name, status, events, settings = {}) {
    const url = status ? `${receiver.url}/${status}` : closed.url;
    customers[name] = await addEnvironment(weave, "live", name);
    await customers[name].subscribeByUrl(receiver, { name: "hook", url, ...settings });
    for (let n = 0; n < events; n++) await customers[name].emit("order.paid", {}, { ordering_key: "one" });
  }
  await customer("Down", 404, 5, retriesLater);
  await customer("refusing", null, 5, retriesLater);
  await customer("fine", 204, 3);
  await customer("parked", 422, 1, noRetries);
  await customer("stuck", 409, 1, { ...noRetries, ordered: true });
  await customer("gone", 410, 1, { format: "standard" });
  await customer("tested", 500, 0, retriesLater);
  await customers.tested.ok("POST", `${customers.tested.E}/subscriptions/hook/test`);
  await customer("disabled", 400, 1, noRetries);
  await customers.disabled.until({ status: "incident" });
  await customers.disabled.ok("POST", `${customers.disabled.E}/subscriptions/hook/disable`);
  await customer("deleted", 204, 0);
  await weave.ok("DELETE", customers.deleted.P);
  await eventually(async () => {
    expect(await weave.ok("GET", `${weave.T}/statistics?period=hour`)).toMatchObject({
      acknowledged: 3,
      failed: 15,
    });
  });
  await receiver.stop();
});

test("each state lists exactly the subscriptions that are in it", async () => {
  const all = await everyItem("subscription-health");
  for (const [state, names] of Object.entries({
    failing: ["Down", "refusing"],
    healthy: ["fine"],
    degraded: ["parked", "tested"],
    blocked: ["stuck"],
    paused: ["gone"],
    disabled: ["disabled"],
  })) {
    expect(await inState(state), state).toEqual(names);
    expect(all.filter((one) => one.state === state)).toHaveLength(names.length);
  }
  expect(all).toHaveLength(8);
  expect(await inState("Failing, degraded,blocked")).toEqual([
    "Down",
    "parked",
    "refusing",
    "stuck",
    "tested",
  ]);
  const here = (state) => weave.ok("GET", `${customers.Down.E}/subscription-health?state=${state}`);
  expect([(await here("failing")).items.length, (await here("healthy")).items.length]).toEqual([1, 0]);
  expectProblem(
    await weave.request("GET", `${weave.T}/subscription-health?state=broken`),
    422,
    "WV-VALIDATION",
  );
});

test("health names the customer and the last failure", async () => {
  const all = await everyItem("subscription-health");
  const at = expect.stringMatching(/^\d{4}-.*Z$/);
  const answered = (http_status) => ({ at, code: "RECEIVER_FAILURE", http_status, reason: null });
  expect(
    Object.fromEntries(all.map((one) => [`${one.project_name}/${one.environment_name}`, one.last_failure])),
  ).toEqual({
    "Down/live": answered(404),
    "refusing/live": { at, code: "DELIVERY_FAILED", http_status: null, reason: "connect" },
    "fine/live": null,
    "parked/live": answered(422),
    "stuck/live": answered(409),
    "gone/live": answered(410),
    "tested/live": answered(500),
    "disabled/live": answered(400),
  });
});

test("while all sending is paused, every enabled subscription is listed as paused", async () => {
  await weave.ok("POST", "/admin/dispatch/pause");
  onTestFinished(() => weave.ok("POST", "/admin/dispatch/resume"));
  expect(await inState("paused")).toHaveLength(7);
  expect(await inState("failing")).toEqual([]);
});

test("projects are found by the start of their names, in any case", async () => {
  await weave.ok("POST", `${weave.T}/projects`, { name: "DOWN" });
  await weave.ok("POST", `${weave.T}/projects`, { name: "down" });
  expect(await projects({ search: "d" })).toEqual(["default", "disabled", "Down", "DOWN", "down"]);
  expect(await projects({ search: "%" })).toEqual([]);
  expect((await projects()).slice(0, 3)).toEqual(["down", "DOWN", "disabled"]);
});

test("a tenant-wide grant on one resource learns no customer's name", async () => {
  const { token } = await weave.member([{ role: "operator", resources: ["another"] }]);
  expectProblem(await weave.request("GET", `${weave.T}/projects`, undefined, token), 403, "WV-FORBIDDEN");
  const found = async (as?) => (await weave.ok("GET", `${weave.T}/search?q=refus`, undefined, as)).customers;
  expect([(await found()).length, (await found(token)).length]).toEqual([1, 0]);
});

test("a caller sees only the customers that its grants cover", async () => {
  await addEnvironment(weave, "staging", "parked");
  const { token } = await weave.member([
    { role: "viewer", scope: { project: "refusing" } },
    { role: "operator", scope: { project: "parked", environment: "live" } },
    { role: "operator", scope: { project: "stuck" }, resources: ["another"] },
    { role: "publisher", scope: { project: "Down" } },
  ]);
  expect(await inState(undefined, token)).toEqual(["parked", "refusing"]);
  expect(await inState("failing", token)).toEqual(["refusing"]);
  expect(await projects({}, token)).toEqual(["stuck", "parked", "refusing"]);
  expect(await projects({ search: "d" }, token)).toEqual([]);
  expect(await everyItem("projects", { search: "p" }, token)).toMatchObject([
    { environments: [{ name: "live" }] },
  ]);
  expectProblem(await weave.request("GET", `${weave.T}/statistics`, undefined, token), 403, "WV-FORBIDDEN");

  const { id } = await weave.ok("GET", `${customers.Down.E}/subscriptions/hook`);
  const narrow = await weave.member([{ role: "operator", resources: [id] }]);
  expect(await inState("failing,degraded", narrow.token)).toEqual(["Down"]);

  const other = await weave.newTenant();
  expect((await other.ok("GET", `${other.T}/subscription-health?state=failing`)).items).toEqual([]);
  expect(await other.ok("GET", `${other.T}/statistics`)).toMatchObject({ acknowledged: 0, failed: 0 });
});

test("the CLI lists who is in trouble, the tenant's traffic and its customers", async () => {
  const cli = openTerminal(explicitMode(weave.url, weave));
  onTestFinished(cli.close);
  const { stdout, stderr } = await cli.run("subscriptions health --all-projects --state failing,healthy");
  expect(stdout.trim().split("\n").slice(1), stderr).toEqual([
    expect.stringMatching(/^fine +live +hook +healthy/),
    expect.stringMatching(/^refusing +live +hook +failing .* connect/),
    expect.stringMatching(/^Down +live +hook +failing .* 404/),
  ]);
  expect(await cli.json("deliveries statistics --all-projects --period week")).toMatchObject({ failed: 15 });
  expect((await cli.json("projects list --search FI")).items).toMatchObject([{ name: "fine" }]);
});
