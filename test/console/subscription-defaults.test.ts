import { Webhook } from "svix";
import { expect } from "vitest";
import { button, dialog, field, open, openPage, page, phone, receiver, see, shop, test } from "./driver.ts";

test("after an operator chooses Svix's headers and no envelope, a customer's new endpoint gets the same", async () => {
  const tenant = await shop();
  await openPage(tenant, "subscriptions");
  await button("Defaults").click();
  await field("Body, for Standard Webhooks").selectOption("false");
  await field("Header names, for Standard Webhooks").selectOption("svix");
  await field("Failed responses").selectOption("false");
  await field("Retry delays").fill("5, 300");
  await button("Save").click();
  await see("Existing subscriptions are unchanged");

  await open((await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["*"] })).url, phone);
  await page
    .getByRole("button", { name: /^New (subscription|endpoint)/ })
    .first()
    .click();
  expect(await button("Defaults").count()).toBe(0);
  await field("Name").fill("mine");
  await field("URL").fill(`${receiver.url}/mine`);
  await field("Event types").fill("*");
  await dialog()
    .getByRole("button", { name: /^Create/ })
    .click();
  await button("Done").waitFor();

  const S = `${tenant.E}/subscriptions/mine`;
  expect(await tenant.ok("GET", S)).toMatchObject({
    keep_responses: false,
    retry: { delays_seconds: [5, 300] },
  });
  await tenant.emit("order.paid", { id: 7 });
  const requests = await receiver.received(2);
  const mine = requests.find(({ url }) => url.endsWith("/mine"));
  const { secret } = await tenant.ok("GET", `${S}/secret`);
  expect(mine.headers).toHaveProperty("svix-signature");
  expect(new Webhook(secret).verify(mine.text, mine.headers)).toEqual({ id: 7 });
  expect(requests.find((request) => request !== mine).headers).toHaveProperty("webhook-signature");
});
