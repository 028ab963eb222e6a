import { expect } from "vitest";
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
  test,
  weave,
} from "../console/driver.ts";
import { catalogued, types } from "./fixtures.ts";

const line = {
  required: ["sku"],
  properties: { sku: { type: "string", description: "What was sold." }, parent: { $ref: "#/$defs/Line" } },
};
const schema = {
  properties: { lines: { type: "array", items: { $ref: "#/$defs/Line" } } },
  $defs: { Line: line },
};

test("an operator adds, edits and removes a type, and overwrites nobody's change", async () => {
  const tenant = await catalogued(weave);
  await openPage(tenant, "event-types");
  await button("New event type").click();
  await field("Name").fill("invoice.paid");
  await button("Save").click();
  await see("Name: is in the catalogue already");
  await field("Name").fill("orders/paid [eu]");
  await field("Example").fill("{");
  await button("Save").click();
  await see("Example: is not valid JSON");
  await field("Example").fill('{"id": 12345678901234567890}');
  await field("JSON Schema").fill("5");
  await button("Save").click();
  await see("JSON Schema: must be a JSON Schema");
  await field("JSON Schema").fill(JSON.stringify(schema));
  await button("Save").click();

  await follow("orders/paid [eu]");
  await see('"id": 12345678901234567890');
  await see("lines[].sku");
  await button("Edit").click();
  await tenant.save([{ name: "orders/paid [eu]", description: "A colleague's words." }]);
  await button("Save").click();
  await see("Someone has changed this event type");
  await button("Cancel").click();
  await see("A colleague's words.");
  await button("Edit").click();
  await field("Deprecated").check();
  await button("Save").click();
  await see("being retired");

  await button("Remove").click();
  await button("Remove", dialog()).click();
  await rowsAre(["Push Hook", "invoice.paid", "invoice.voided", "orders/create"]);

  await follow("Portal links");
  await button("New link").click();
  await see("Leave it empty to offer the whole catalogue");
  await button("Create link").click();
  await button("Done").click();
  await see("orders/create");
});

test("on a phone, a customer reads the types on offer, picks one and is sent its example", async () => {
  const tenant = await catalogued(weave, [{ ...types[0], schema }, ...types.slice(1)]);
  const { url } = await tenant.ok("POST", `${tenant.E}/portal-links`, {
    event_types: ["invoice.paid", "invoice.voided", "Push Hook"],
  });
  await open(url, phone);
  await follow("Event types");
  await rowsAre(["Push Hook", "invoice.paid", "invoice.voided"]);
  expect(await button("New event type").count()).toBe(0);
  await follow("invoice.paid");
  await see("What was sold.");
  expect(await page.locator("body").innerText()).not.toMatch(/grant|binding|revision|operator|tenant/i);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(phone.viewport.width);

  await follow("Overview");
  await button("New subscription").click();
  await field("Name").fill("shop");
  await page.locator("[name=url]").fill(receiver.url);
  await field("Event types").fill("invoice.payed");
  await dialog().locator("[type=submit]").click();
  await see(/Did you mean "invoice.paid"\?$/);
  await field("Event types").fill("invoice.*");
  await dialog().locator("[type=submit]").click();
  await see("Event types: This link does not offer invoice.*");
  expect(await field("Event types").getAttribute("aria-invalid")).toBe("true");
  await field("Event types").fill("");
  expect(await page.locator(".type-picker label").allTextContents()).toEqual(["Push Hook", "invoice.paid"]);
  await field("Push Hook").check();
  await field("invoice.paid").check();
  await dialog().locator("[type=submit]").click();
  await button("Done").click();

  await follow("shop");
  await button("Send test event").click();
  await button("Send").click();
  await tenant.until({ status: "delivered" });
  expect(JSON.parse(receiver.requests.at(-1).body)).toMatchObject({
    type: "invoice.paid",
    data: { id: 1042 },
  });
});
