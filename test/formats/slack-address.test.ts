import { expect, test } from "vitest";
import { sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { makeLink } from "../portal/links.ts";

const weave = sharedInstallation();
const path = "/services/T0/hunter2";

/** A customer who was sent one event before choosing the format, and one after. */
async function slackCustomer() {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const url = receiver.url + path;
  const first = await tenant.subscribeByUrl(receiver, { name: "chat", url, portal: true });
  await tenant.emitMany(1);
  await tenant.until({ status: "delivered" });
  await tenant.ok("PATCH", `${tenant.E}/subscriptions/chat`, { format: "slack" });
  await tenant.emitMany(1);
  const deliveries = await tenant.until({ status: "delivered" }, 2);
  const routes = [
    "/subscriptions",
    "/subscriptions/chat",
    `/subscriptions/${first.id}`,
    ...deliveries.map(({ id }) => `/deliveries/${id}/attempt`),
  ];
  const viewer = await tenant.member([{ role: "viewer" }]);
  return { tenant, receiver, url, routes, viewer };
}

test("only those who may see the secret see a Slack webhook's path, in any revision or attempt", async () => {
  const { tenant, receiver, routes, viewer } = await slackCustomer();
  const full = await makeLink(receiver, tenant, ["*"]);
  const readOnly = await makeLink(receiver, tenant, ["*"], undefined, { read_only: true });
  for (const route of routes) {
    const read = async (token?) => JSON.stringify(await tenant.ok("GET", tenant.E + route, undefined, token));
    for (const shown of [await read(), await read(full.token)]) expect(shown).toContain(path);
    for (const shown of [await read(viewer.token), await read(readOnly.token)]) {
      expect(shown).toContain(`${receiver.url}/********`);
      expect(shown).not.toContain("hunter2");
    }
  }
  expect(receiver.requests.map(({ url }) => url)).toEqual([path, path]);
  expect(JSON.stringify(await tenant.ok("GET", `${tenant.T}/audit`))).not.toContain("hunter2");
});

test("a search finds it by its host or its whole URL, and not by the start of its path", async () => {
  const { tenant, receiver, url, viewer } = await slackCustomer();
  const search = async (q) =>
    (await tenant.ok("GET", `${tenant.T}/search?${new URLSearchParams({ q })}`, undefined, viewer.token))
      .subscriptions;
  const masked = [{ name: "chat", url: `${receiver.url}/********` }];
  expect(await search(receiver.url)).toMatchObject(masked);
  expect(await search(url)).toMatchObject(masked);
  expect(await search(url.slice(0, -1))).toEqual([]);
});
