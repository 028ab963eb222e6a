import { expect } from "vitest";
import { button, dialog, field, openPage, see, shop, test } from "./driver.ts";

test("the form tries a filter on recent events, explains a bad one, and saves it", async () => {
  const tenant = await shop(204, { event_types: ["Push Hook", "orders/*"] });
  for (const total of [5, 100, 250]) await tenant.emit("orders/create", { total });
  await openPage(tenant, "subscriptions/shop");
  await button("Edit").click();
  await dialog().locator("summary", { hasText: "Filter events" }).click();

  await field("Filter").fill('{"total": {"$over": 100}}');
  await button("Try on recent events").click();
  await see("is not one of $in");
  await field("Filter").fill('{"total": {"$gte": 100}}');
  await button("Try on recent events").click();
  await see("2 of the last 3 would be sent.");

  await button("Save").click();
  await see("Saved.");
  expect(await tenant.read()).toMatchObject({ filter: { total: { $gte: 100 } }, changes: ["filter"] });
});
