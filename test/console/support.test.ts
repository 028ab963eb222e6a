// Answering a customer's ticket: the search box, the events pages, and erasure.
import { expect } from "vitest";
import { addEnvironment, noRetries } from "../harness/scenario.ts";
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
  shop,
  status,
  test,
  weave,
} from "./driver.ts";

async function search(text) {
  await field("Search all customers").fill(text);
  await page.keyboard.press("Enter");
}

const fitsTheScreen = async () =>
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);

test("an order number leads to another customer's event, the receiver's response, the fix and a delivered one", async () => {
  const tenant = await weave.newTenant();
  const customer = await addEnvironment(tenant, "live", "cus_42");
  receiver.handler = ({ url }, response) =>
    url === "/orders" ? 204 : void response.writeHead(422).end("Orders go to /orders");
  await customer.subscribeByUrl(receiver, { name: "erp", ...noRetries });
  const { id } = await customer.emit("order.paid", { order: 1042 }, { tags: ["order:1042"] });
  await customer.until({ status: "incident" });

  await openPage(tenant, "");
  await search("1042");
  await rowsAre(["order.paid"]);
  await see("cus_42 / live");
  await follow("order.paid");
  await see('"order": 1042');
  await see("Incident");
  await follow("order.paid");
  await status("Incident");
  await see("422");
  await button("Keep failed responses").click();
  await see("The next failed response will be");
  await button("Send now").click();
  await see("Orders go to /orders");
  await see(`POST ${receiver.url}/hook`);

  await follow("erp");
  await button("Edit").click();
  await field("URL").fill(`${receiver.url}/orders`);
  await button("Save", dialog()).click();
  await dialog().waitFor({ state: "hidden" });
  await search(id);
  await follow("Incident erp");
  await button("Send now").click();
  await status("Delivered");
  expect(receiver.requests.at(-1).url).toBe("/orders");
});

test("on a phone, the search finds a customer, a URL and a delivery, and events say why they went nowhere", async () => {
  const tenant = await shop(204, { event_types: ["order.*"] });
  const tag = `<b>${"long".repeat(40)}`;
  await tenant.emit("order.paid");
  await tenant.emit("invoice.sent", {}, { tags: [tag] });
  const [delivery] = await tenant.until({ status: "delivered" });

  await openPage(tenant, "events", phone);
  await rowsAre(["invoice.sent", "order.paid"]);
  await see("None: no subscription took this type");
  await see(tag);
  await fitsTheScreen();
  await field("Event type").fill("invoice.sent");
  await page.keyboard.press("Enter");
  await rowsAre(["invoice.sent"]);
  await follow("invoice.sent");
  await see("none of this environment's subscriptions took its type");
  await fitsTheScreen();

  for (const [text, row] of [
    ["def", "default / default"],
    [receiver.url, "shop"],
    [delivery.id, "order.paid"],
  ]) {
    await search(text);
    await rowsAre([row]);
    await fitsTheScreen();
  }
  await search("no such thing");
  await see("Nothing found");
});

test("events are erased by their tag across customers, or one at a time", async () => {
  const tenant = await weave.newTenant();
  const other = await addEnvironment(tenant, "live", "cus_2");
  for (const client of [tenant, other]) await client.emit("user.changed", {}, { tags: ["user:7"] });
  await tenant.emit("user.kept", {}, { tags: ["user:8"] });

  await openPage(tenant, "events");
  await follow("user:7");
  await rowsAre(["user.changed", "user.changed"]);
  await button("Erase by tag").click();
  await button("Erase 2 events", dialog()).click();
  await see("No event matches");

  await follow("Events");
  await rowsAre(["user.kept"]);
  await follow("user.kept");
  await button("Erase").click();
  await button("Erase", dialog()).click();
  await see("No events here");
  expect((await tenant.ok("GET", `${tenant.T}/events`)).items).toEqual([]);
});

test("a portal link has neither the search box nor the list of events", async () => {
  const tenant = await weave.newTenant();
  const { url } = await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["*"] });
  await open(url);
  await page.getByRole("link", { name: "Deliveries", exact: true }).waitFor();
  expect(await field("Search all customers").count()).toBe(0);
  expect(await page.getByRole("link", { name: "Events", exact: true }).count()).toBe(0);
});
