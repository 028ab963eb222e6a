import { expect } from "vitest";
import { eventually } from "../harness/index.ts";
import { auditOf } from "../harness/scenario.ts";
import {
  button,
  dialog,
  field,
  follow,
  holdChanges,
  openPage,
  page,
  receiver,
  see,
  shop,
  status,
  test,
  weave,
} from "./driver.ts";

/** A double click whose second half comes only after the first has had its effect, at the same spot. */
async function slowDoubleClick(target, effect) {
  await target.hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    if (clickCount === 1) await effect();
  }
}

/** Two presses before the page has drawn the first. */
const pressTwiceAtOnce = (target) => target.evaluate((element) => [element.click(), element.click()]);

const isIdle = () => page.locator("[aria-disabled=true]").waitFor({ state: "detached" });

async function fillSubscription(name) {
  await button("New subscription").click();
  await field("Name").fill(name);
  await field("URL").fill(receiver.url);
  await field("Event types").fill("*");
}

async function fillLink() {
  await button("New link").click();
  await field("Event types on offer").fill("invoice.*");
}

test("a double click on Send now retries an incident once, and resends a delivered event once", async () => {
  const tenant = await shop(503);
  await tenant.emit();
  const [{ id }] = await tenant.until({ status: "incident" });
  await openPage(tenant, `deliveries/${id}`);
  const sends = await holdChanges(/\/(retry|resend|hasten)$/);
  sends.release();
  receiver.handler = () => 204;
  for (const attempt of [2, 3]) {
    await slowDoubleClick(button("Send now"), async () => {
      await see(new RegExp(`Attempt ${attempt} .* HTTP 204`));
      await status("Delivered");
      await isIdle();
    });
    await isIdle();
    expect(sends.count).toBe(attempt - 1);
  }
  await pressTwiceAtOnce(button("Send now"));
  await see(/Attempt 4 .* HTTP 204/);
  expect(sends.count).toBe(3);
  expect(receiver.requests).toHaveLength(4);
});

test("a double click on Pause, or Enter held down, does not resume", async () => {
  const tenant = await shop();
  await openPage(tenant, "subscriptions/shop");
  const resumes = await holdChanges(/\/resume$/);
  resumes.release();
  await slowDoubleClick(button("Pause"), () => button("Resume").waitFor().then(isIdle));
  await tenant.ok("POST", `${tenant.S}/resume`);
  await button("Pause").focus();
  await page.keyboard.down("Enter");
  await button("Resume").waitFor().then(isIdle);
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await button("Send test event").click();
  await see("A weave.test event is queued");
  expect(resumes.count).toBe(0);
  expect(await tenant.read()).toMatchObject({ paused: true });
});

test("Create and Create link act once, however they are pressed twice, and keep their result open", async () => {
  const tenant = await weave.newTenant();
  await openPage(tenant, "subscriptions");
  const creations = await holdChanges(/\/(subscriptions|portal-links)$/);
  creations.release();
  const ways = [
    (submit, shown) => pressTwiceAtOnce(submit).then(shown),
    (submit, shown) => submit.dblclick().then(shown),
    (submit, shown) =>
      submit
        .press("Enter")
        .then(shown)
        .then(() => page.keyboard.press("Enter")),
  ];
  for (const [index, pressTwice] of ways.entries()) {
    await follow("Subscriptions");
    await fillSubscription(`shop-${index}`);
    await pressTwice(button("Create subscription"), () => see(/^whsec_/));
    await button("Done").click();
    await follow("Portal links");
    await fillLink();
    await pressTwice(button("Create link"), () => see(/#token=/));
    await button("Done").click();
  }
  expect(creations.count).toBe(6);
  expect((await tenant.ok("GET", `${tenant.E}/portal-links`)).items).toHaveLength(3);
});

test("a dialog that is closed while its request runs comes back with the result, even on another page", async () => {
  const tenant = await weave.newTenant();
  await openPage(tenant, "portal-links");
  const creation = await holdChanges(/\/portal-links$/);
  await fillLink();
  await button("Create link").click();
  await page.keyboard.press("Escape");
  await see("Still working");
  await follow("Deliveries");
  creation.release();
  await dialog()
    .getByText(/#token=wvp_/)
    .waitFor();
});

test("a dialog that is closed while its request runs comes back with the error, and what was typed", async () => {
  const tenant = await weave.newTenant();
  await openPage(tenant, "subscriptions");
  const creation = await holdChanges(/\/subscriptions$/);
  await fillSubscription("shop");
  await field("Event types").fill("weave.unknown");
  await button("Create subscription").click();
  await button("Close dialog").click();
  await dialog().waitFor({ state: "hidden" });
  creation.release();
  await dialog().getByText("Event types: must be one of").waitFor();
  expect(await field("Name").inputValue()).toBe("shop");
});

test("a dialog outlives the row that it came from", async () => {
  const tenant = await shop(503);
  await tenant.emit();
  const [{ id }] = await tenant.until({ status: "incident" });
  await openPage(tenant, "incidents");
  const closing = await holdChanges(/\/deliveries\/close$/);
  await button("Close all").click();
  await button("Close 1 delivery").click();
  await eventually(() => closing.count === 1);
  await tenant.ok("POST", `${tenant.E}/deliveries/${id}/close`);
  await see("No open incidents");
  await dialog().waitFor();
  closing.release();
  await see("Closed 0 deliveries. The other 1 had changed since the count.");
  expect(await auditOf(tenant, "delivery.close")).toHaveLength(1);
});

test("a failure stays on the page when good news follows it", async () => {
  const tenant = await shop();
  await openPage(tenant, "subscriptions/shop");
  await page.route(/\/pause$/, (route) => route.fulfill({ status: 502, body: "Bad gateway" }));
  await button("Pause").click();
  await see("Pause failed.");
  await button("Send test event").click();
  await see("A weave.test event is queued");
  expect(await page.getByText("Pause failed.").isVisible()).toBe(true);
});
