import { parseEnv } from "node:util";
import { expect } from "vitest";
import { eventually } from "../harness/index.ts";
import { readBlocks } from "./reader.ts";

/** Runs every block of docs/guide.md in order, and checks what the page says will happen. */
export async function followGuide(reader) {
  const { left, next } = readBlocks(reader.text);
  const { run, write } = reader;

  await run(next("sh", "npm install"));
  write("orders.js", next("js", "await emit("));
  write("webhooks.js", next("js", "startWeave"));
  write("server.js", next("js", "createPortalLink"));
  const development = await reader.startApplication(next("sh", "server.js"));

  const portal = await reader.openPortal("cus_42");
  const [, url] = /enter the URL `(.*?)`/.exec(reader.text);
  const subscription = { name: "orders", url, event_types: ["order.placed"] };
  // With the default five seconds, a retry would hide a remedy that does nothing.
  const retry = { delays_seconds: [3600] };
  expect(await portal("POST", "subscriptions", { ...subscription, retry })).toMatchObject({ status: 201 });
  const deliveriesBecome = (...statuses) =>
    eventually(async () => {
      const { items } = (await portal("GET", "deliveries")).body;
      expect(items.map(({ status }) => status).reverse()).toEqual(statuses);
    });

  const [listen, order] = [next("sh", "weave listen"), next("sh", "curl")];
  const startReceiver = () => reader.start(listen, (output) => output.includes("Listening on"));
  let receiver = await startReceiver();
  await run(order);
  await eventually(() => expect(receiver.output()).toMatch(/order\.placed.*"id":1,"item":"tea"/));
  await deliveriesBecome("delivered");

  write("orders.test.js", next("js", "assertEmitted"));
  expect(await run(next("sh", "--test"))).toMatch(/pass 1\b/);
  expect(await reader.db.sql("select customer_id from orders")).toEqual([{ customer_id: "cus_42" }]);

  await receiver.stop("SIGINT");
  await run(order);
  await deliveriesBecome("delivered", "retry");
  expect(await run(next("sh", "deliveries list"))).toMatch(/ retry .*\n.* delivered /);
  // The next attempt is the last, so the first order that fails it becomes an incident.
  const [failed] = (await portal("GET", "deliveries")).body.items;
  await portal("POST", `deliveries/${failed.id}/hasten`);
  await run(order);
  await deliveriesBecome("delivered", "incident", "retry");
  receiver = await startReceiver();
  await run(next("sh", "hasten-all"));
  await deliveriesBecome("delivered", "delivered", "delivered");
  await Promise.all([receiver.stop("SIGINT"), development.stop("SIGTERM")]);

  const production = await reader.newDatabase();
  await run(next("sh", "weave init"), { PRODUCTION_DATABASE_URL: production.url });
  await run(next("sh", "weave migrate"));
  const { WEAVE_DATABASE_URL, WEAVE_MASTER_KEY } = parseEnv(reader.read("production.env"));
  const secrets = { DATABASE_URL: production.url, WEAVE_DATABASE_URL, WEAVE_MASTER_KEY };
  await reader.startApplication("node server.js", secrets);
  await run(order);
  expect(await production.sql("select item from orders")).toEqual([{ item: "tea" }]);
  const refusal = await (await reader.openPortal("cus_42"))("POST", "subscriptions", subscription);
  expect(refusal).toMatchObject({ status: 422, body: { message: expect.stringMatching(/private|https/) } });
  await run(next("sh", "weave doctor"));

  expect(left).toEqual([]);
}
