// The example shop embeds the portal. It is on localhost and Weave on 127.0.0.1, which are different sites.
import { afterAll, beforeAll, expect } from "vitest";
import { loaded } from "../console/browser.ts";
import { button, open, page, phone, receiver, see, test, weave } from "../console/driver.ts";
import { startProgram } from "../harness/program.ts";
import { makeLink, operatorWords } from "./links.ts";

let shop;
let origin;
beforeAll(async () => {
  if (!weave) return;
  const { token } = await weave.member(["backend"]);
  const env = { DATABASE_URL: weave.db.url, WEAVE_BASE_URL: weave.url, WEAVE_TOKEN: token };
  shop = await startProgram([process.execPath, "examples/shop/shop.js"], env);
  origin = shop.url.replace("127.0.0.1", "localhost");
  const placed = { name: "order.placed", description: "A shopper has paid.", example: { item: "tea" } };
  await weave.ok("POST", `${weave.T}/event-types`, { event_types: [placed] });
  await weave.ok("PATCH", `${weave.T}/portal`, {
    origins: [origin],
    name: "Cornershop",
    logo_url: `${origin}/logo.svg`,
    accent_color: "#0f766e",
    return_url: `${origin}/stores/unknown/settings`,
  });
});
afterAll(() => shop?.kill());

const visit = (url, options = {}) => open(url, options, [origin, shop.url]);
const link = (name, within = page) => within.getByRole("link", { name, exact: true }).first();

/** Reads the whole page, with its folded sections and its hints. */
async function expectFitForCustomer(frame, name) {
  await loaded(frame);
  const { text, overflow } = await frame.evaluate(() => ({
    text: [
      document.title,
      ...[...document.body.querySelectorAll("*")].flatMap((element) => [
        ...[...element.childNodes]
          .filter(({ nodeType }) => nodeType === Node.TEXT_NODE)
          .map(({ data }) => data),
        ...["title", "aria-label", "placeholder"].map((attribute) => element.getAttribute(attribute) ?? ""),
      ]),
    ].join(" "),
    overflow: document.documentElement.scrollWidth - innerWidth,
  }));
  expect(operatorWords.exec(text)?.[0], name).toBeUndefined();
  expect(overflow, name).toBeLessThanOrEqual(0);
}

test.each([
  ["desktop", { viewport: { width: 1280, height: 900 } }],
  ["phone", phone],
])(
  "on a %s, a store sets up and fixes its webhook in the shop's own page, and no page has an operator's word",
  async (store, options) => {
    receiver.handler = () => 500;
    await visit(`${origin}/stores/${store}/settings`, options);
    const frame = await (await page.waitForSelector("iframe")).contentFrame();
    const check = (name) => expectFitForCustomer(frame, `${store} ${name}`);
    const shown = (text) => frame.getByText(text).first().waitFor();
    async function checkDialog(name) {
      await button(name, frame).first().click();
      await frame.getByRole("dialog").waitFor();
      await check(name);
      await button("Cancel", frame).click();
    }

    await shown("Cornershop");
    await frame.waitForFunction(() => document.querySelector(".brand img").naturalWidth > 0);
    await check("empty");
    const create = button("New subscription", frame).first();
    expect(await create.evaluate((element) => getComputedStyle(element).backgroundColor)).toBe(
      "rgb(15, 118, 110)",
    );
    await create.click();
    await frame.getByLabel("Name", { exact: true }).fill("orders");
    await frame.getByLabel("URL", { exact: true }).fill(receiver.url);
    await frame.getByLabel("order.placed").check();
    await check("form");
    await button("Create subscription", frame).click();
    await shown(/^whsec_/);
    await check("secret");
    await button("Done", frame).click();

    const customer = weave.at({ project_id: store, environment_id: "default" });
    await customer.ok("PATCH", `${customer.E}/subscriptions/orders`, { retry: { delays_seconds: [] } });
    await button("Place an order").click();
    await customer.until({ status: "incident" });
    await link("Incidents", frame).click();
    await shown("The receiver returned 500");
    for (const section of await frame.locator("nav a").allTextContents()) {
      await link(section, frame).click();
      await frame.getByRole("heading", { name: section, level: 1 }).waitFor();
      await check(section);
    }
    await link("Event types", frame).click();
    await link("order.placed", frame).click();
    await shown(/"item": ?"tea"/);
    await check("event type");
    await link("Subscriptions", frame).click();
    await link("orders", frame).click();
    await shown("Version 2");
    await check("subscription");
    for (const name of ["Send test event", "Edit", "Disable", "Delete", "Replay", "Send all now", "Rotate"])
      await checkDialog(name);

    await link("Deliveries", frame).click();
    await link("order.placed", frame).waitFor();
    await check("Deliveries");
    await link("order.placed", frame).click();
    await shown("The receiver returned 500");
    await shown(/"item": "tea"/);
    await shown("Request, as of version 2");
    await check("delivery");
    await checkDialog("Close");
    receiver.handler = () => 204;
    await button("Send now", frame).click();
    await shown("The receiver accepted it");
    expect((await weave.ok("GET", `${weave.T}/audit`)).items[0]).toMatchObject({
      action: "delivery.retry",
      principal_name: `owner of ${store}`,
    });
  },
);

test("a site that is not listed can neither frame the portal nor call the API, and none can frame the console", async () => {
  const { token, url } = await makeLink(receiver, weave, ["*"]);
  const callApi = () =>
    page.evaluate(
      ([address, authorization]) =>
        fetch(address, { headers: { authorization } }).then(
          ({ status }) => status,
          () => "refused",
        ),
      [`${weave.url}${weave.E}/subscriptions`, `Bearer ${token}`],
    );
  const frameAddress = (src) =>
    page
      .evaluate(
        (address) =>
          new Promise((resolve) => {
            Object.assign(document.querySelector("iframe"), { src: address, onload: resolve });
          }),
        src,
      )
      .then(() => page.frames()[1].url());

  await visit(`${origin}/stores/listed/settings`);
  page.removeAllListeners("console");
  expect(await callApi()).toBe(200);
  expect(await frameAddress(url)).toContain("/portal/");
  expect(await frameAddress(`${weave.url}/console/${weave.scope}/`)).toMatch(/^chrome-error:/);

  await page.goto(`${shop.url}/stores/unlisted/settings`);
  expect(await callApi()).toBe("refused");
  expect(await frameAddress(url)).toMatch(/^chrome-error:/);
});

test("a new tab and signing out lead back to the shop, and a 502 offers to try again", async () => {
  const return_url = `${origin}/stores/default/settings`;
  const { url } = await makeLink(receiver, weave, ["*"], undefined, { return_url });
  const deliveries = url.replace(/#.*/, "deliveries");
  async function expectWayBack(tab, title, address) {
    await tab.getByRole("heading", { name: title }).waitFor();
    await expectFitForCustomer(tab, title);
    expect(await link("Back to Cornershop", tab).getAttribute("href")).toBe(address);
    expect(await tab.locator("input").count()).toBe(0);
  }

  await visit(deliveries);
  await expectWayBack(page, "This page needs a new link", `${origin}/stores/unknown/settings`);

  await page.route(/\/session$/, (route) => route.fulfill({ status: 502, body: "Bad Gateway" }), {
    times: 1,
  });
  await page.goto(url);
  await see("Your webhooks could not be loaded");
  await expectFitForCustomer(page, "502");
  await button("Try again").click();
  await link("Deliveries").waitFor();
  await expectFitForCustomer(page, "not framed");
  await page.goto(url.replace(/#.*/, "portal-links"));
  await see("There is no such page");
  await expectFitForCustomer(page, "no such page");

  const tab = await page.context().newPage();
  await tab.goto(deliveries);
  await expectWayBack(tab, "This page needs a new link", return_url);
  await button("Sign out").click();
  await expectWayBack(page, "You have signed out", return_url);
  await page.reload();
  await expectWayBack(page, "This page needs a new link", return_url);
});

test("a link with the console's address opens the portal, even where the browser refuses storage", async () => {
  const tenant = await weave.newTenant();
  await tenant.subscribeByUrl(receiver, { name: "everything", event_types: ["*"], portal: true });
  const { token } = await makeLink(receiver, tenant, ["invoice.*"], undefined, { read_only: true });
  await visit(`${origin}/logo.svg`, phone);
  await page.addInitScript(() => {
    for (const area of ["localStorage", "sessionStorage"]) {
      Object.defineProperty(window, area, {
        get() {
          throw new DOMException("Access is denied", "SecurityError");
        },
      });
    }
  });
  await page.goto(`${weave.url}/console/${tenant.scope}/subscriptions/everything#token=${token}`);
  await see("View only");
  await see("Version 1");
  await expectFitForCustomer(page, "view only");
  expect(page.url()).toBe(`${weave.url}/console/${tenant.scope}/portal/subscriptions/everything`);
  expect(await page.getByRole("button", { name: /Edit|Disable|Delete|Reveal|Replay/ }).count()).toBe(0);
});

test("a customer is told that a subscription goes beyond the offer, and disables it", async () => {
  const tenant = await weave.newTenant();
  await tenant.subscribeByUrl(receiver, { name: "everything", event_types: ["*"], portal: true });
  await visit((await makeLink(receiver, tenant)).url);
  await link("Subscriptions").click();
  await link("everything").click();
  await see("It receives event types that are no longer offered");
  await expectFitForCustomer(page, "beyond the offer");
  await button("Disable").click();
  await button("Disable", page.getByRole("dialog")).click();
  await see("Enabling it requires removing the event types that are not on offer");
});

test("a prefix includes the types under it only if it is on offer", async () => {
  const tenant = await weave.newTenant();
  await visit((await makeLink(receiver, tenant, ["invoice.paid", "order.*", "order.placed"])).url);
  await button("New subscription").click();
  await page.getByRole("textbox", { name: "Event types" }).fill("invoice.*, order.*");
  await see("Included in order.*");
  expect(await page.getByText("Included in invoice.*").count()).toBe(0);
  const paid = page.getByRole("checkbox", { name: "invoice.paid" });
  expect([await paid.isChecked(), await paid.isEnabled()]).toEqual([false, true]);
});

test("an administrator lists a site and brands the portal in the console, and makes a link for someone", async () => {
  const tenant = await weave.newTenant();
  await visit(`${weave.url}/console/${tenant.scope}/portal-links#token=${tenant.token}`);
  await button("Edit").click();
  await page.getByLabel("Sites that may embed it").fill("https://app.example.com/settings");
  await page.getByLabel("Product name").fill("Acme");
  await tenant.ok("PATCH", `${tenant.T}/portal`, { theme: "dark" });
  await button("Save").click();
  await see("Sites that may embed it: must be an origin with no path");
  await page.getByLabel("Sites that may embed it").fill("https://app.example.com/");
  await button("Save").click();
  await see("Saved.");
  expect(await tenant.ok("GET", `${tenant.T}/portal`)).toMatchObject({
    origins: ["https://app.example.com"],
    name: "Acme",
    theme: "dark",
  });

  await button("New link").click();
  await page.getByLabel("Event types on offer").fill("*");
  await page.getByLabel("Who it is for").fill("user_7");
  await page.getByLabel("View only").check();
  await button("Create link").click();
  await button("Done").click();
  await see("user_7 · View only");
});
