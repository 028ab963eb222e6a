import { expect } from "vitest";
import { seedHistory } from "../harness/history.ts";
import { noRetries } from "../harness/scenario.ts";
import {
  button,
  dialog,
  field,
  follow,
  openPage,
  page,
  receiver,
  rowsAre,
  see,
  shop,
  status,
  test,
  weave,
} from "./driver.ts";

const slowRetries = { retry: { delays_seconds: [3_600] } };
const cause = (title) => page.locator(".cause", { hasText: title });

/** Waits until the page shows that this many deliveries are open incidents of this cause. */
const causeCounts = (title, count) =>
  cause(title).locator(".figure").getByText(count, { exact: true }).waitFor();

test("Close all closes the incidents that it counted, and none that parked since", async () => {
  const tenant = await shop(400);
  // These are older than the count, and become incidents only after it.
  await tenant.ok("PATCH", tenant.S, slowRetries);
  await tenant.emitMany(20, "waiting");
  await tenant.until({ status: "retry" }, 20);
  await tenant.ok("PATCH", tenant.S, noRetries);
  await tenant.emitMany(3, "counted");
  await tenant.until({ status: "incident" }, 3);
  await openPage(tenant, "incidents");
  await button("Close all").click();
  await button("Close 3 deliveries").waitFor();
  await tenant.ok("POST", `${tenant.E}/deliveries/hasten`);
  await tenant.emitMany(20, "later");
  await causeCounts("returned 400", "43");
  await button("Close 3 deliveries").click();
  await see("Closed 3 deliveries.");
  const closed = await tenant.deliveries({ closed: true });
  expect(closed.map(({ event_type }) => event_type)).toEqual(Array(3).fill("counted"));
});

test("a bulk action on a list reaches only what its filter shows", async () => {
  const tenant = await shop(400, slowRetries);
  for (const type of ["order.paid", "order.made", "other"]) await tenant.emitMany(10, type);
  await tenant.until({ status: "retry" }, 30);
  receiver.handler = () => 204;
  await openPage(tenant, "deliveries?subscription=shop&event_type=order.paid");
  await button("Send all now").click();
  await button("Send 10 deliveries").click();
  await tenant.until({ status: "delivered", event_type: "order.paid" }, 10);
  await field("Event type").fill("order.*");
  await page.keyboard.press("Enter");
  await button("Close all").click();
  await button("Close 10 deliveries").click();
  await tenant.until({ closed: true, event_type: "order.made" }, 10);
  await tenant.until({ status: "retry", event_type: "other" }, 10);
  expect(receiver.requests).toHaveLength(40);
});

test("incidents are grouped by what happened, and an action on a group reaches only that group", async () => {
  const tenant = await shop(503);
  await tenant.emitMany(99, "busy");
  await tenant.until({ status: "incident" }, 99);
  receiver.handler = () => 404;
  const { id } = await tenant.emit("lost");
  await tenant.ok("POST", `${tenant.E}/deliveries/hasten`, { event_id: id, status: "pending" });
  await openPage(tenant, "incidents");
  await causeCounts("returned 503", "99");
  await causeCounts("returned 404", "1");
  await cause("returned 404").getByText("List them").click();
  await rowsAre(["lost"]);
  await page.goBack();
  receiver.handler = () => 204;
  await button("Send all now", cause("returned 503")).click();
  await button("Send 99 deliveries").click();
  await tenant.until({ status: "delivered", event_type: "busy" }, 99);
  await tenant.until({ status: "incident" }, 1);
});

test("above 10,000 incidents, the count is whole and Replay reaches the oldest", async () => {
  const tenant = await shop();
  await seedHistory(weave.db, [tenant.saved], 11_000, "'incident'");
  await openPage(tenant, "incidents");
  await causeCounts("The receiver", "11,000");
  await button("Replay").click();
  await button("Replay 11,000 deliveries").waitFor();
});

test("Send all now reaches incidents and waiting deliveries alike", async () => {
  const tenant = await shop(404);
  await tenant.emit("parked");
  await tenant.until({ status: "incident" });
  await tenant.ok("PATCH", tenant.S, slowRetries);
  await tenant.emit("waiting");
  await tenant.until({ status: "retry" });
  receiver.handler = () => 204;
  await openPage(tenant, "subscriptions/shop");
  await button("Send all now").click();
  await button("Send 2 deliveries").click();
  await tenant.until({ status: "delivered" }, 2);
});

test("after a URL is fixed, Replay sends only what had not arrived, and each attempt names its revision", async () => {
  const tenant = await shop();
  await tenant.emit("arrived");
  await tenant.until({ status: "delivered" });
  receiver.handler = ({ url }) => (url === "/fixed" ? 204 : 404);
  await tenant.emit("parked");
  await tenant.until({ status: "incident" });
  await openPage(tenant, "subscriptions/shop");
  await button("Edit").click();
  await field("URL").fill(`${receiver.url}/fixed`);
  await button("Save").click();
  await button("Replay").click();
  await button("Replay 1 delivery").click();
  await tenant.until({ status: "delivered" }, 2);
  expect(receiver.requests).toHaveLength(3);
  await follow("parked");
  await see(`Revision 1, to ${receiver.url}/hook`);
  await see(`Revision 2, to ${receiver.url}/fixed`);
});

test("Replay on a delivery's page sends that event alone, whatever else was in its batch", async () => {
  const tenant = await weave.newTenant();
  receiver.handler = ({ url }) => (url === "/fixed" ? 204 : 404);
  await tenant.subscribe(receiver, { name: "shop", ...noRetries });
  await tenant.emitMany(28);
  const [{ id, event_id }] = await tenant.until({ status: "incident" }, 28);
  await tenant.ok("PATCH", `${tenant.E}/subscriptions/shop`, { path: "/fixed" });
  await openPage(tenant, `deliveries/${id}`);
  await button("Replay").click();
  await button("Replay 1 delivery").click();
  await follow("A later delivery");
  await status("Delivered");
  expect(await tenant.deliveries({ status: "delivered" })).toMatchObject([{ event_id }]);
  await tenant.until({ closed: false }, 27);
});

test("Replay backfills a new subscription, with one event or with all that it missed", async () => {
  const tenant = await weave.newTenant();
  receiver.handler = () => 204;
  const { id } = await tenant.emit("order.paid");
  await tenant.emitMany(2, "order.made");
  await tenant.emit("other");
  await tenant.subscribeByUrl(receiver, { name: "shop", event_types: ["order.*"] });
  await openPage(tenant, "subscriptions/shop");
  const missed = () => page.getByLabel("that it missed").check();
  await button("Replay").click();
  await see("This applies to 0 deliveries.");
  await missed();
  await button("One event").click();
  await field("Event id").fill(id);
  await button("Replay 1 delivery").click();
  await tenant.until({ status: "delivered", event_id: id });
  await button("Replay").click();
  await missed();
  await see("1 left out: they were delivered already.");
  await button("Replay 2 deliveries").click();
  await tenant.until({ status: "delivered" }, 3);
});

test("closing a delivery that is still being retried lets its ordering key go on", async () => {
  const tenant = await shop(204, { ordered: true, ...slowRetries });
  receiver.handler = ({ text }) => (text.includes("poison") ? 400 : 204);
  await tenant.emit("poison", {}, { ordering_key: "k" });
  await tenant.emit("next", {}, { ordering_key: "k" });
  const [{ id }] = await tenant.until({ status: "retry" });
  await openPage(tenant, `deliveries/${id}`);
  await button("Close").click();
  await button("Close", dialog()).click();
  await status("Closed");
  await tenant.until({ status: "delivered", event_type: "next" });
});

test("a failed resend leaves the event delivered, and says so", async () => {
  const tenant = await shop();
  await tenant.emit();
  const [{ id }] = await tenant.until({ status: "delivered" });
  receiver.handler = () => 409;
  await openPage(tenant, `deliveries/${id}`);
  await button("Send now").click();
  await see("The receiver returned 409. It still counts as delivered");
  await status("Delivered");
});

test("a delivery of a disabled subscription leads to Enable, and one of a deleted subscription offers nothing", async () => {
  const tenant = await shop();
  await tenant.ok("POST", `${tenant.S}/pause`);
  await tenant.emit("held");
  await tenant.ok("POST", `${tenant.S}/disable`);
  const [{ id }] = await tenant.until({ code: "SUBSCRIPTION_DISABLED" });
  await openPage(tenant, `deliveries/${id}`);
  await see("It cannot be sent until");
  expect(await button("Send now").count()).toBe(0);
  await follow("its subscription");
  await button("Enable").click();
  await follow("held");
  await button("Send now").click();
  await status("Delivered");
  await tenant.ok("DELETE", tenant.S);
  await tenant.subscribeByUrl(receiver, { name: "shop" });
  await see("shop, which was deleted");
  expect(await page.locator(".page-head button").count()).toBe(0);
});
