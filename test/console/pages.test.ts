import axe from "axe-core";
import { expect } from "vitest";
import { openBreakers } from "../harness/scenario.ts";
import { consoleUrl, loaded } from "./browser.ts";
import { button, dialog, field, follow, open, page, receiver, see, status, test, weave } from "./driver.ts";
import { seedEnvironment } from "./history.ts";

const markup = `<img src=x onerror=alert(1)>`;

async function subscribe(name, url) {
  await follow("Subscriptions");
  await button("New subscription").click();
  await page.getByLabel("Name", { exact: true }).fill(name);
  await page.getByLabel("URL", { exact: true }).fill(url);
  await page.getByLabel("Event types").fill("invoice.*");
  await page.getByText("Format, retries and limits").click();
  await page.getByLabel("Retry delays").fill("none");
  await button("Create subscription").click();
  const secret = await dialog()
    .getByText(/^whsec_/)
    .textContent();
  await button("Done").click();
  return secret;
}

async function failInspectAndRetry(tenant) {
  receiver.handler = () => 503;
  await follow("Deliveries");
  await see("No deliveries yet");
  const data = `{"n":1152921506151679042,"note":"${markup}"}`;
  await tenant.ok("POST", `${tenant.E}/events`, `{"type":"invoice.paid","data":${data}}`);
  await follow("invoice.paid");
  await status("Incident");
  await see("The receiver returned 503");
  await see(`"n": 1152921506151679042`);
  await button("Exact").click();
  expect(await page.locator(".card > pre").textContent()).toBe(data);

  receiver.handler = () => 204;
  await button("Send now").click();
  await status("Delivered");
  await see(/Attempt 2 .* HTTP 204/);
  expect(receiver.requests.at(-1).text).toContain(data);
}

test("an operator subscribes, sees a failure, fixes it and retries", async () => {
  const tenant = await weave.newTenant();
  const response = await open(consoleUrl(weave, tenant));
  expect(response.headers()["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/);
  const secret = await subscribe("billing", `${receiver.url}/hook`);
  expect(page.url()).not.toContain("token");
  expect((await tenant.ok("GET", `${tenant.E}/subscriptions/billing/secret`)).secret).toBe(secret);
  await failInspectAndRetry(tenant);
});

test("a customer does the same in the portal, and is refused on another customer's data", async () => {
  const tenant = await weave.newTenant();
  await tenant.subscribeByUrl(receiver, { name: "operators-own", event_types: ["order.*"] });
  await tenant.ok("POST", `${tenant.T}/projects`, { name: "neighbour" });
  await tenant.ok("POST", `${tenant.T}/projects/neighbour/environments`, { name: "live" });
  const link = await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["invoice.*"] });

  await open(link.url);
  await subscribe("mine", `${receiver.url}/hook`);
  await page.getByRole("link", { name: "mine" }).waitFor();
  expect(await page.locator("body").textContent()).not.toMatch(/operators-own|Portal links/);
  await failInspectAndRetry(tenant);

  await page.goto(
    `${weave.url}/console/${tenant.tenant_id}/neighbour/live/portal/deliveries#token=${link.token}`,
  );
  await see("A portal link gives access only to its own subscriptions");
  await page.goto(link.url);
  await follow("Deliveries");
  await tenant.ok("POST", `${tenant.E}/portal-links/${link.id}/revoke`);
  await see("This link has expired or been revoked");
});

test("deliveries that wait for a retry are tried now, singly and together", async () => {
  const tenant = await weave.newTenant();
  receiver.handler = () => 503;
  await tenant.subscribeByUrl(receiver, { name: "shop", retry: { delays_seconds: [3_600] } });
  await tenant.emitMany(6);
  const [{ id }] = await tenant.until({ status: "retry" }, 6);
  await open(consoleUrl(weave, tenant));
  await see(/Began failing .* The receiver returned 503/);
  receiver.handler = () => 204;
  await page.goto(consoleUrl(weave, tenant, `deliveries/${id}`));
  await button("Send now").click();
  await status("Delivered");

  await follow("Subscriptions");
  await follow("shop");
  await button("Send all now").click();
  await button("Send 5 deliveries").click();
  await tenant.until({ status: "delivered" }, 6);
});

test("a delivery says that the breaker holds it", async () => {
  const tenant = await weave.newTenant();
  await tenant.subscribeByUrl(receiver, { name: "shop" });
  await openBreakers(weave, tenant);
  const [{ id }] = await tenant.deliveries({ event_id: (await tenant.emit()).id });
  await open(consoleUrl(weave, tenant, `deliveries/${id}`));
  await see("Its receiver is failing");
  receiver.handler = () => 204;
  await button("Send now").click();
  await status("Delivered");
});

test("a first subscription is made from the overview, with a fault named in words", async () => {
  await open(consoleUrl(weave, await weave.newTenant()));
  await button("New subscription").click();
  await page.getByLabel("Name", { exact: true }).fill("first");
  await page.getByLabel("URL", { exact: true }).fill(receiver.url);
  await page.getByLabel("Event types").fill("in//voice");
  await button("Create subscription").click();
  await see("Event types: must be");
  await page.getByLabel("Event types").fill("invoice.*");
  await button("Create subscription").click();
  await page.waitForURL(/\/subscriptions$/);
  await see("The subscription is enabled.");
  expect(await dialog().textContent()).toContain("whsec_");
});

test("a subscription is tested, paused, given a new secret and disabled", async () => {
  const tenant = await weave.newTenant();
  receiver.handler = () => 204;
  const { secret } = await tenant.subscribeByUrl(receiver, { name: "shop" });
  await open(consoleUrl(weave, tenant, "subscriptions/shop"));
  await button("Send test event").click();
  await tenant.until({ status: "delivered", event_type: "weave.test" });
  await button("Pause").click();
  await status("Paused");
  await button("Reveal").click();
  await see(secret);
  await button("Rotate").click();
  await button("Rotate secret").click();
  expect(
    await dialog()
      .getByText(/^whsec_/)
      .first()
      .textContent(),
  ).not.toBe(secret);
  await button("Done").click();
  await button("Disable").click();
  await button("Disable", dialog()).click();
  await status("Disabled");
});

test("signing in keeps the address and its filters, and only allowed actions are offered", async () => {
  const tenant = await weave.newTenant();
  receiver.handler = () => 500;
  await tenant.subscribeByUrl(receiver, { name: "shop", retry: { delays_seconds: [] } });
  const [wanted] = [await tenant.emit("wanted"), await tenant.emit("other")];
  await tenant.until({ status: "incident" }, 2);
  const [viewer, operator] = [await tenant.member(["viewer"]), await tenant.member(["operator"])];

  await open(`${weave.url}/console/${tenant.scope}/deliveries?status=incident`);
  for (const token of ["wv_wrong", viewer.token]) {
    await page.getByLabel("API token").fill(token);
    await page.keyboard.press("Enter");
    await see(token === viewer.token ? "Live updates" : "That token is unknown");
  }
  await page.getByLabel("Event id").fill(` ${wanted.id} `);
  await page.keyboard.press("Enter");
  expect(new URL(page.url()).search).toBe(`?closed=false&status=incident&event_id=${wanted.id}`);
  await page.reload();
  await loaded(page);
  expect(await page.locator(".row-link").allTextContents()).toEqual(["wanted"]);

  await follow("wanted");
  await page.locator(".card > pre").waitFor();
  expect(await page.locator(".page-head button").count()).toBe(0);
  await page.goto(`${page.url()}#token=${operator.token}`);
  await see("This token may not read event data");
  await button("Send now").waitFor();
  await follow("shop");
  await see("Revision 1");
  expect(await page.locator("main button").allTextContents()).toEqual(["Send all now", "Replay"]);
});

test("every page shows markup as text, fits a phone, and has no serious fault for axe", async () => {
  const tenant = await weave.newTenant();
  await tenant.ok("POST", `${tenant.T}/projects`, { name: markup });
  const P = `${tenant.T}/projects/${encodeURIComponent(markup)}`;
  const environment_id = (await tenant.ok("POST", `${P}/environments`, { name: "100%" })).id;
  const project_id = (await tenant.ok("POST", `${tenant.T}/projects`, { name: markup })).id;
  const customer = { ...tenant, project_id, environment_id, E: `${P}/environments/${environment_id}` };
  const url = `${receiver.url}/<script>alert(1)</script>`;
  await seedEnvironment(
    weave.db,
    customer,
    url,
    20,
    "case n % 5 when 0 then 'incident' else 'delivered' end",
  );
  await tenant.ok("POST", `${customer.E}/portal-links`, { event_types: ["*"] });
  const scope = `${tenant.tenant_id}/${encodeURIComponent(markup)}/100%25`;

  await open(consoleUrl(weave, { ...tenant, scope }));
  await see(`${markup} / 100%`);
  await page.evaluate(axe.source);
  const inspect = async (name) => {
    await loaded(page);
    const { violations, overflow } = await page.evaluate(async () => ({
      violations: (await window.axe.run({ resultTypes: ["violations"] })).violations,
      overflow: document.documentElement.scrollWidth - innerWidth,
    }));
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    expect(
      serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
      name,
    ).toEqual([]);
    expect(overflow, name).toBeLessThanOrEqual(0);
  };
  for (const width of [1280, 375]) {
    await page.setViewportSize({ width, height: 800 });
    await button("Switch between light and dark").click();
    for (const name of [
      "Overview",
      "Subscriptions",
      "billing",
      "Events",
      "Deliveries",
      "Incidents",
      "The latest",
      "Event types",
      "Portal links",
    ]) {
      await follow(name);
      if (name === "billing") await see(url);
      await inspect(name);
    }
    await button("New link").click();
    await inspect("a dialog");
    await page.keyboard.press("Escape");
    await field("Search all customers").fill(url);
    await page.keyboard.press("Enter");
    await see("Results for");
    await inspect("the search");
    await follow("Subscriptions");
    await follow("billing");
    await button("Replay").click();
    await see("This applies to");
    await inspect("replay");
    await page.keyboard.press("Escape");
    await button("Edit").click();
    for (const fold of await dialog().locator("summary").all()) await fold.click();
    await button("Add header").click();
    await inspect("the subscription form");
    await page.keyboard.press("Escape");
  }
});
