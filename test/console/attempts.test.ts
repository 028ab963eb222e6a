// An attempt's request and response, on its delivery's page.
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { failWith } from "../inspection/fixtures.ts";
import {
  button,
  field,
  follow,
  open,
  openPage,
  page,
  phone,
  receiver,
  see,
  shop,
  test,
  weave,
} from "./driver.ts";

const shown = (name) => page.getByRole("region", { name, exact: true });

test("any response shows as text on a phone, and the request is copied as curl", async () => {
  const tenant = await shop(204, { keep_responses: true, headers: { "X-Api-Key": "a-private-key" } });
  const markup = '<img src=x onerror="alert(1)"><script>alert(2)</script>';
  const responses = [
    [failWith(markup, { "content-type": "text/html" }), markup],
    [failWith(Buffer.from([0, 0x1b, 0xff])), "\\u0000\\u001b\ufffd"],
    [failWith("x".repeat(2 ** 22)), "x".repeat(1_024)],
    [failWith(gzipSync("y".repeat(2 ** 22)), { "content-encoding": "gzip" }), "y".repeat(1_024)],
  ];
  receiver.handler = (request, response) => responses[receiver.requests.length - 1][0](request, response);
  await tenant.ok("PATCH", tenant.S, { retry: { delays_seconds: [0, 0, 0] } });
  await tenant.emit("order.paid", { note: markup });
  const [{ id }] = await tenant.until({ status: "incident" });

  await openPage(tenant, `deliveries/${id}`, {
    ...phone,
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await button("Copy as curl").click();
  await see("Copied the curl command");
  const { request } = await tenant.ok("GET", `${tenant.E}/deliveries/${id}/attempt`);
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(request.curl);
  expect(await shown("Request").textContent()).toContain("X-Api-Key: ********");
  expect(await shown("Request").textContent()).toContain(receiver.requests[3].text);

  for (const earlier of [0, 1, 2]) await page.getByText("Request and response").nth(earlier).click();
  await expect
    .poll(() => shown("Response").locator("pre").allTextContents(), { timeout: 20_000 })
    .toEqual(responses.map(([, text]) => text));
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
});

test("the portal's form has keeping ticked, and a customer then reads their receiver's response", async () => {
  const tenant = await weave.newTenant();
  receiver.handler = failWith("Unknown customer 7");
  await open((await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["order.*"] })).url);
  await button("New subscription").first().click();
  await field("Name").fill("mine");
  await field("URL").fill(`${receiver.url}/hook`);
  expect(await page.getByLabel("Keep the first 1 KiB").isChecked()).toBe(true);
  await page.getByLabel("Event types").fill("order.*");
  await button("Create subscription").click();
  await button("Done").click();

  await tenant.emit("order.paid", { order: 1042 });
  await follow("Deliveries");
  await follow("order.paid");
  await shown("Response").getByText("Unknown customer 7").waitFor();
  await shown("Request").getByText('"data":{"order":1042}').waitFor();
});
