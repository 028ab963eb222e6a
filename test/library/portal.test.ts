import { rawJson } from "@weave-outbox/sdk";
import express from "express";
import { afterAll, test as anyTest, beforeAll, expect, onTestFinished } from "vitest";
import { chromiumPath, launchBrowser, loaded } from "../console/browser.ts";
import { eventually } from "../harness/eventually.ts";
import { startIdentityProvider } from "../harness/identity-provider.ts";
import { testReceiver } from "../harness/scenario.ts";
import { scope, serve, sharedDatabase } from "./fixtures.ts";

const skipped = !chromiumPath && process.env.CI !== "true";
const test = anyTest.skipIf(skipped);
const db = sharedDatabase();
// With a part that is also the console's own name.
const basePath = "/console/webhooks";
let browser;

beforeAll(async () => {
  if (!skipped) browser = await launchBrowser();
});
afterAll(() => browser?.close());

/** A page, and what goes wrong in it: script errors, breaches of the policy, and files that are not found. */
async function watchedPage() {
  const page = await (await browser.newContext({ viewport: { width: 1280, height: 800 } })).newPage();
  page.setDefaultTimeout(20_000);
  const faults = [];
  page.on("pageerror", ({ message }) => faults.push(message));
  page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on("response", (response) => {
    if (response.status() === 404 && !response.url().endsWith("/favicon.ico")) faults.push(response.url());
  });
  return { page, faults };
}

const tallies = `select from weave.attempt_tallies t
  join weave.environments e on e.id = t.environment_id
  join weave.projects p on p.id = e.project_id
  where p.name = $1`;

const press = (within, name) => within.getByRole("button", { name, exact: true }).first().click();

test("a customer sets up a webhook in a frame of the application's own page, behind express.json()", async () => {
  const [{ client, handler }, receiver] = [await db.start({ basePath }), await testReceiver()];
  await client.saveEventTypes({ event_types: [{ name: "order.paid", example: rawJson('{"id": 1}') }] });
  const customer = client.with({ project: "customer-7" });
  const app = express().use(express.json()).use(basePath, handler);
  app.get("/settings", async (_request, response) => {
    const { url } = await customer.createPortalLink({ event_types: ["order.paid"], create_scope: true });
    response.send(`<h1>Settings</h1><iframe src="${url}" width="1200" height="680"></iframe>`);
  });
  const { page, faults } = await watchedPage();
  await page.goto(`${await serve(app)}/settings`);
  const frame = await (await page.waitForSelector("iframe")).contentFrame();

  await press(frame, "New subscription");
  await frame.getByLabel("Name", { exact: true }).fill("orders");
  await frame.getByLabel("URL", { exact: true }).fill(receiver.url);
  await frame.getByLabel("order.paid").check();
  await press(frame, "Create subscription");
  await frame
    .getByText(/^whsec_/)
    .first()
    .waitFor();
  await press(frame, "Done");
  await frame.getByRole("link", { name: "Subscriptions", exact: true }).first().click();
  await frame.getByRole("link", { name: "orders", exact: true }).first().click();
  await press(frame, "Send test event");
  await frame.getByRole("dialog").getByRole("button", { name: /^Send/ }).click();
  await receiver.received();

  await db.sql("select weave.emit('acme/customer-7/live', 'order.paid', '{}'::json)");
  await receiver.received(2);
  // A deep address, loaded afresh, must find the page's files too.
  await frame.goto(frame.url().replace(/\/portal\/.*/, "/portal/deliveries"));
  await frame.getByText("Delivered").last().waitFor();
  await loaded(frame);
  expect(await frame.evaluate(() => [...document.fonts].map(({ status }) => status))).toEqual(["loaded"]);
  expect(faults).toEqual([]);
});

test("a person signs in to the console under the path, sees its charts, and signs out", async () => {
  const app = express();
  const origin = await serve(app);
  const provider = await startIdentityProvider(origin + basePath);
  onTestFinished(provider.stop);
  const { client, handler } = await db.start({
    basePath,
    publicUrl: origin,
    oidcIssuer: provider.issuer,
    oidcClientId: "weave",
    oidcClientSecret: provider.settings.WEAVE_OIDC_CLIENT_SECRET,
  });
  app.use(basePath, handler);
  const group = await client.createPrincipal({ name: "support", kind: "group" });
  await client.createGrant({ principal_id: group.id, role: "viewer" });
  // The charts' script is loaded only when there is something to draw.
  await client.saveSubscription({ name: "charted", url: (await testReceiver()).url, event_types: ["*"] });
  await client.emitEvent({ type: "order.paid", data: 1 });
  await eventually(async () => (await db.sql(tallies, ["shop"])).length > 0);
  provider.accounts.set("support", { name: "Support", groups: ["support"] });

  const { page, faults } = await watchedPage();
  const address = `${origin}${basePath}/console/${scope}/`;
  await page.goto(address);
  await press(page, "Sign in with your organization");
  await page.getByLabel("Login").fill("support");
  const charts = page.waitForResponse(/\/assets\/charts/);
  await press(page, "Continue");
  expect((await charts).status()).toBe(200);
  await loaded(page);
  expect(page.url()).toBe(address);
  await press(page, "Sign out");
  await page.getByRole("button", { name: "Sign in with your organization" }).waitFor();
  expect(
    await db.sql(
      "select from weave.tokens k join weave.principals p on p.id = k.principal_id where p.kind = 'person' and k.revoked_at is null",
    ),
  ).toEqual([]);
  expect(faults).toEqual([]);
});
