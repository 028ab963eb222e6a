import { randomUUID } from "node:crypto";
import { operations, routes } from "@weave-outbox/core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startReceiver } from "../harness/index.ts";
import { expectProblem, noRetries, sharedInstallation } from "../harness/scenario.ts";
import { everyRole, roles, routeTable } from "./route-table.ts";

const weave = sharedInstallation();
const tenantRoles = roles.filter((role) => role !== "platform_admin");
const tokens = {};
let tenant;

beforeAll(async () => {
  const receiver = await startReceiver(({ url }) => (url === "/refusing" ? 500 : 204));
  tenant = { ...weave, receiver, run: randomUUID() };
  await weave.subscribe(receiver, { event_types: ["thing.happened"] });
  await weave.subscribe(receiver, { event_types: ["thing.refused"], path: "/refusing", ...noRetries });
  const retry = { delays_seconds: [3_600] };
  await weave.subscribe(receiver, { event_types: ["thing.postponed"], path: "/refusing", retry });

  for (const role of tenantRoles) tokens[role] = (await weave.member([role])).token;
  const { id: principal_id } = await weave.ok("POST", "/admin/principals", { name: "root" });
  await weave.ok("POST", "/admin/grants", { principal_id, role: "platform_admin" });
  tokens.platform_admin = (await weave.ok("POST", "/admin/tokens", { principal_id })).token;
  tokens[everyRole] = (await weave.member(tenantRoles)).token;
  tokens["no grant"] = (await weave.member([])).token;
  tokens["another tenant"] = (await (await weave.newTenant()).member(tenantRoles)).token;
});
afterAll(() => tenant.receiver.stop());

test("the table has every route, and no other", () => {
  expect(Object.keys(routeTable).sort()).toEqual(Object.keys(routes).sort());
});

test.each(Object.keys(routeTable))("%s admits only its roles, and answers in its schema", async (name) => {
  const { allowed, on = () => ({}), body = () => undefined, query = "" } = routeTable[name];
  const [method, template] = routes[name];
  async function prepare() {
    const parts = { tenant: "default", project: "default", environment: "default", ...(await on(tenant)) };
    const path = template.replace(/\{(\w+)\}/g, (_, part) => parts[part]) + query;
    const input = await body(tenant);
    return (token) => weave.request(method, path, input, token);
  }
  const admitted = (who) =>
    allowed.includes(who) || (who === everyRole && allowed.some((role) => tenantRoles.includes(role)));

  const send = await prepare();
  for (const token of [null, "wv_unknown"]) expectProblem(await send(token), 401, "WV-UNAUTHENTICATED");
  for (const who of Object.keys(tokens).filter((who) => !admitted(who))) {
    const { status, body } = await send(tokens[who]);
    expect([who, status, body.code]).toEqual([who, 403, "WV-FORBIDDEN"]);
  }
  for (const who of Object.keys(tokens).filter(admitted)) {
    const response = await (await prepare())(tokens[who]);
    expect(response.status, `${who}: ${response.text}`).toBe(operations[name].status ?? 200);
    expect(response.headers.get("x-weave-request-id")).toMatch(/^[0-9a-f-]{36}$/);
    // Parsing drops any field that the schema does not name.
    expect(response.body).toEqual(operations[name].output.parse(response.body));
  }
});
