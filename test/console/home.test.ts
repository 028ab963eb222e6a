import axe from "axe-core";
import { expect } from "vitest";
import { eventually } from "../harness/index.ts";
import { addEnvironment, noRetries } from "../harness/scenario.ts";
import { consoleUrl, loaded } from "./browser.ts";
import {
  button,
  dialog,
  field,
  follow,
  open,
  openPage,
  page,
  phone,
  receiver,
  rowsAre,
  see,
  status,
  test,
  weave,
} from "./driver.ts";

/** A tenant whose own environment is well, with a customer for each name, who gets that many 404s. */
async function company(failures) {
  const tenant = await weave.newTenant();
  receiver.handler = () => 404;
  await tenant.subscribeByUrl(receiver);
  const customers = {};
  for (const [name, count] of Object.entries(failures)) {
    const customer = await addEnvironment(tenant, "live", name);
    await customer.subscribeByUrl(receiver, { name: "orders", ...noRetries });
    await customer.emitMany(count);
    await customer.until({ status: "incident" }, count);
    customers[name] = customer;
  }
  return { tenant, customers };
}

test("someone with a tenant-wide grant lands on the home page, and goes to a failing customer and its cause", async () => {
  const { tenant } = await company({ "Café <b>#1": 5, globex: 1, initech: 0 });
  await eventually(async () => (await tenant.ok("GET", `${tenant.T}/statistics`)).failed === 6);
  const { token } = await tenant.member(["viewer"]);
  await open(`${weave.url}/console/`);
  await field("API token").fill(token);
  await field("Environment").fill(tenant.scope);
  await button("Sign in").click();

  await rowsAre(["Café <b>#1 / live", "globex / live"]);
  await see("6 failed attempts");
  await see(/Began failing .* The receiver returned 404/);
  expect(await button("Send all now").count()).toBe(0);
  await loaded(page);
  await page.evaluate(axe.source);
  expect(await page.evaluate(async () => (await window.axe.run()).violations.map(({ id }) => id))).toEqual(
    [],
  );

  await follow("Café <b>#1 / live");
  await status("Failing");
  await follow("See the incidents");
  await page.locator(".cause", { hasText: "The receiver returned 404" }).waitFor();
});

test("all is well only when it is for every customer that the person may see", async () => {
  const { tenant, customers } = await company({ acme: 1, globex: 0 });
  const viewerOf = (...projects) =>
    tenant.member(projects.map((project) => ({ role: "viewer", scope: { project } })));
  await open(consoleUrl(weave, tenant, "", (await viewerOf("default", "globex")).token));
  await see("All is well");

  await open(consoleUrl(weave, tenant, "start", (await viewerOf("default", "acme")).token));
  await see("Nothing needs attention here");
  await see("outside this environment need attention");
  expect(await page.getByText("All is well").count()).toBe(0);
  await follow("See all customers");
  await rowsAre(["acme / live"]);

  await customers.acme.ok("POST", `${customers.acme.E}/subscriptions/orders/disable`);
  await page.clock.install();
  await page.reload();
  await see("All is well");
  await page.route("**/subscription-health?*", (route) => route.abort());
  await page.clock.fastForward(5_000);
  await see("This may be out of date");
  expect(await page.getByText("All is well").count()).toBe(0);
});

test("on a phone, customers are searched and fixed together, counted first", async () => {
  const { tenant, customers } = await company({ acme: 2, globex: 3, initech: 1 });
  await openPage(tenant, "home", phone);
  for (const name of ["acme", "globex"]) {
    await field("Name starts with").fill(name.slice(0, 2).toUpperCase());
    await expect.poll(() => page.locator(".checkbox").allTextContents(), { timeout: 20_000 }).toEqual([name]);
    await field(name).check();
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(
    phone.viewport.width,
  );
  receiver.handler = () => 204;
  await button("Send selected now").click();
  await button("Send 5 deliveries", dialog()).click();
  await customers.acme.until({ status: "delivered" }, 2);
  await customers.globex.until({ status: "delivered" }, 3);

  await button("Close all incidents").click();
  await see("This applies to 1 delivery.");
  receiver.handler = () => 404;
  await customers.acme.emit();
  await customers.acme.until({ status: "incident" });
  await button("Close 1 delivery", dialog()).click();
  await customers.initech.until({ closed: true });
  expect(await customers.acme.deliveries({ closed: false })).toHaveLength(1);
});

test("the switcher suggests any customer that the person may see, as its name is typed", async () => {
  const { tenant } = await company({ acme: 0, globex: 0 });
  await open(consoleUrl(weave, tenant, "", (await tenant.member(["operator"])).token));
  await page.locator(".scope").click();
  const suggested = () =>
    dialog()
      .locator("option")
      .evaluateAll((all) => all.map(({ value }) => value));
  await field("Project").fill("GL");
  await expect.poll(suggested, { timeout: 20_000 }).toEqual(["globex"]);
  await field("Project").fill("globex");
  await expect.poll(suggested, { timeout: 20_000 }).toEqual(["globex", "live"]);
  await field("Environment").fill("live");
  await button("Open").click();
  await see("globex / live");
});
