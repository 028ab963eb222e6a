import { expect } from "vitest";
import { button, field, follow, openPage, page, rowsAre, see, shop, status, test, weave } from "./driver.ts";

const query = () => Object.fromEntries(new URL(page.url()).searchParams);
const tokyo = { timezoneId: "Asia/Tokyo", locale: "en-US" };
const dayInTokyo = (at, days = 0) =>
  new Date(Date.parse(at) + (9 + 24 * days) * 3_600_000).toJSON().slice(0, 10);

test("a date with no time stands for its whole day, in the reader's time zone", async () => {
  const tenant = await shop();
  await tenant.emit("order.paid");
  const [{ created_at }] = await tenant.until({ status: "delivered" });
  const [today, tomorrow] = [dayInTokyo(created_at), dayInTokyo(created_at, 1)];
  await openPage(tenant, "deliveries", tokyo);
  await field("From date").fill(tomorrow);
  await see("No delivery matches");
  await field("From date").fill(today);
  await field("Until date").fill(today);
  await rowsAre(["order.paid"]);
  const midnight = (day) => new Date(`${day}T00:00+09:00`).toJSON();
  expect(query()).toEqual({ since: midnight(today), until: midnight(tomorrow) });
  await page.reload();
  await rowsAre(["order.paid"]);
  expect(await field("From date").inputValue()).toBe(today);
});

test("a filter that cannot be applied says why, and offers no bulk action", async () => {
  const tenant = await shop();
  await tenant.emit("order.paid");
  await openPage(tenant, "deliveries?subscription=shop", tokyo);
  const explains = async (text) => {
    await page.getByRole("alert").getByText(text).waitFor();
    expect(await page.locator("main").textContent()).not.toMatch(/could not be loaded|Send all now/);
    await button("Clear filters").click();
    await rowsAre(["order.paid"]);
  };
  await field("From date").fill("2026-10-20");
  await field("Until date").fill("2026-10-19");
  await explains("Until must be later than From.");
  await field("From time").fill("09:30");
  await explains("From has a time but no date.");
  await field("Until date").pressSequentially("10");
  await page.keyboard.press("Enter");
  await explains("Until is half typed.");
  await field("Event id").fill("1042");
  await page.keyboard.press("Enter");
  await explains("Event id: must be a UUID.");
  await page.goto(`${page.url()}?since=2026-10-20T00:00:00Z&until=2026-10-01T00:00:00Z`);
  await explains("Until must be later than From.");
});

test("the way back from a delivery keeps the list's filter", async () => {
  const tenant = await shop();
  await tenant.emit("order.paid");
  await tenant.emit("other");
  await tenant.until({ status: "delivered" }, 2);
  await openPage(tenant, "deliveries?event_type=order.paid");
  for (const wayBack of [".parent", "nav a[aria-current]"]) {
    await follow("order.paid");
    await status("Delivered");
    await page.reload();
    await page.locator(wayBack).click();
    await rowsAre(["order.paid"]);
    expect(query()).toEqual({ event_type: "order.paid" });
  }
});

test("a list of incidents holds the open ones, and the closed have a list of their own", async () => {
  const tenant = await shop(500);
  await tenant.emit("still.open");
  await tenant.emitMany(30, "given.up");
  await tenant.until({ status: "incident" }, 31);
  await tenant.ok("POST", `${tenant.E}/deliveries/close`, { event_type: "given.up" });
  await openPage(tenant, "deliveries?status=incident");
  await rowsAre(["still.open"]);
  await field("Status").selectOption("Closed");
  await rowsAre(Array(25).fill("given.up"));
  await field("Status").selectOption("Open incident");
  await rowsAre(["still.open"]);
});

test("a type filter takes a prefix", async () => {
  const tenant = await shop();
  for (const type of ["order.made", "orders", "order.paid"]) await tenant.emit(type);
  await openPage(tenant, "deliveries");
  await field("Event type").fill("order.*");
  await page.keyboard.press("Enter");
  await rowsAre(["order.paid", "order.made"]);
});

test("7 days reaches back a whole seven days", async () => {
  const tenant = await shop();
  await weave.db.sql(
    `insert into weave.attempt_tallies
       (tenant_id, environment_id, subscription_id, minute, acknowledged, failed, total_duration_ms)
     values ($1, $2, $3, date_trunc('minute', now()) - interval '167 hours 57 minutes', 7, 0, 0),
            ($1, $2, $3, date_trunc('minute', now()) - interval '168 hours 2 minutes', 100, 0, 0)`,
    [tenant.tenant_id, tenant.environment_id, tenant.saved.destination_id],
  );
  await openPage(tenant, "");
  await button("7 days").click();
  await see("of 7 attempts");
});
