// Importing this gives a test file a browser, an installation and a receiver, and the words to drive a page.
import { afterAll, afterEach, test as anyTest, beforeAll, expect } from "vitest";
import { startInstallation, startReceiver } from "../harness/index.ts";
import { noRetries } from "../harness/scenario.ts";
import { chromiumPath, consoleUrl, launchBrowser, noChromium } from "./browser.ts";

const skipped = !chromiumPath && process.env.CI !== "true";
// Not through the console, which the runner hides for a file that does not fail.
if (skipped) process.stderr.write(`Skipping the browser tests. ${noChromium}\n`);

export const test = anyTest.skipIf(skipped);

export let weave;
export let receiver;
export let page;
let browser;
let faults = [];

beforeAll(async () => {
  if (skipped) return;
  browser = await launchBrowser();
  [weave, receiver] = await Promise.all([
    startInstallation({ env: { WEAVE_LOG_LEVEL: "debug" } }),
    startReceiver(),
  ]);
});
afterAll(() => Promise.all([browser?.close(), weave?.stop(), receiver?.stop()]));
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  expect(faults).toEqual([]);
  expect(weave.api.output()).not.toMatch(/wvp?_[\w-]{43}/);
});

/** Every test also watches for script errors, breaches of the policy, and requests that stray or hold a token. */
export async function open(url, options = {}, otherOrigins = []) {
  faults = [];
  page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`alert: ${dialog.message()}`));
  page.on(
    "console",
    (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => {
    const { origin, pathname, search } = new URL(request.url());
    if (![weave.url, ...otherOrigins].includes(origin) || /wvp?_[\w-]{43}/.test(pathname + search))
      faults.push(request.url());
  });
  return page.goto(url);
}

export const openPage = (tenant, path, options?) => open(consoleUrl(weave, tenant, path), options);
export const phone = { viewport: { width: 375, height: 667 } };

export const button = (name, within = page) => within.getByRole("button", { name, exact: true });
export const field = (label) => page.getByLabel(label, { exact: true });
export const follow = (name) => page.getByRole("link", { name, exact: true }).first().click();
export const dialog = () => page.getByRole("dialog");
export const see = (text) => page.getByText(text).first().waitFor();
export const status = (text) => page.locator(".page-head").getByText(text, { exact: true }).waitFor();

/** Waits until the list shows exactly these rows, by their first column. */
export const rowsAre = (texts) =>
  expect.poll(() => page.locator(".row-link").allTextContents(), { timeout: 20_000 }).toEqual(texts);

/** The page's changes to a path from now on. They wait until `release` is called. */
export async function holdChanges(path) {
  const held = { count: 0 };
  const released = new Promise((resolve) => {
    held.release = resolve;
  });
  await page.route(path, async (route) => {
    const request = route.request();
    if (request.method() !== "GET" && !request.postData()?.includes('"dry_run":true')) {
      held.count++;
      await released;
    }
    await route.continue();
  });
  return held;
}

/** A new tenant with one subscription by URL, `shop`, whose receiver returns this status and gets no retries. */
export async function shop(answer = 204, settings = {}) {
  const tenant = await weave.newTenant();
  receiver.handler = () => answer;
  receiver.requests.length = 0;
  const saved = await tenant.subscribeByUrl(receiver, { name: "shop", ...noRetries, ...settings });
  const S = `${tenant.E}/subscriptions/shop`;
  return { ...tenant, saved, S, read: () => tenant.ok("GET", S) };
}
