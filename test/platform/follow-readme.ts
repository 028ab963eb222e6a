import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { eventually } from "../harness/index.ts";
import { readBlocks } from "./reader.ts";

/** Does what the README's first section says, and nothing else. */
export async function followReadme(reader, receiver) {
  const { left, next } = readBlocks(reader.text.split(/^## /m)[1]);
  const [install, code, start] = [
    next("sh", "npm install"),
    next("js", "startWeave"),
    next("sh", "server.js"),
  ];
  expect(left).toEqual([]);
  expect((install + start).trim().split(/\n|&&|;|\|/).length).toBeLessThanOrEqual(3);
  expect((install + code + start).trim().split("\n").length).toBeLessThanOrEqual(25);

  // Many applications name their customers by UUID.
  const customer = "0b9d3c1e-5f0a-4c57-9a53-7d1e2f8a6b44";
  reader.write("sign-in.js", reader.read("sign-in.js").replace("cus_42", customer));
  await reader.run(install);
  reader.write(
    "server.js",
    reader.read("server.js").replace("app.listen", () => `${code}\napp.listen`),
  );
  await reader.startApplication(start);

  const portal = await reader.openPortal(customer);
  const subscription = { name: "orders", url: receiver.url, event_types: ["order.placed"] };
  const saved = await portal("POST", "subscriptions", subscription);
  expect(saved).toMatchObject({ status: 201 });
  const order = (item) =>
    fetch(`${reader.origin}/orders`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ item }),
    });

  // This check is made at the commit, so it takes back an order whose event was already emitted.
  await reader.db.sql("alter table orders add unique (item) deferrable initially deferred");
  expect((await order("tea")).status).toBe(201);
  expect((await order("tea")).status).toBe(500);
  expect((await portal("GET", "deliveries")).body.items).toHaveLength(1);

  expect(await reader.run(`npx weave deliveries list --project ${customer}`)).toContain("order.placed");

  await eventually(() => receiver.requests.length > 0);
  const [{ body, headers }] = receiver.requests;
  expect(new Webhook(saved.body.secret).verify(body.toString(), headers)).toMatchObject({
    type: "order.placed",
    data: { id: 1, customerId: customer, item: "tea" },
  });
}
