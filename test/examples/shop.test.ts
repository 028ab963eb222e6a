import { randomBytes, randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createDatabase, eventually, startInstallation, startReceiver } from "../harness/index.ts";
import { startProgram } from "../harness/program.ts";

const [weave, warehouseDb] = await Promise.all([startInstallation(), createDatabase()]);
afterAll(() => Promise.all([weave.stop(), warehouseDb.drop()]));

test("a shop killed 100 times under load has each committed order shipped once, and no other", async () => {
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const warehouse = await startProgram([process.execPath, "examples/shop/warehouse.js"], {
    DATABASE_URL: warehouseDb.url,
    WEBHOOK_SECRET: secret,
  });
  onTestFinished(() => warehouse.kill());

  // Loses every tenth acknowledgement on its way back, so that the warehouse also sees repeats.
  let answers = 0;
  const network = await startReceiver(async ({ headers, body }) => {
    const { status } = await fetch(warehouse.url, { method: "POST", headers, body });
    return ++answers % 10 === 0 ? 408 : status;
  });
  onTestFinished(network.stop);
  await weave.subscribeByUrl(network, { secret, retry: { delays_seconds: Array(20).fill(0) } });

  const confirmed: string[] = [];
  let declined = 0;
  async function buyUntilKilled(url: string, onAnswer: () => void) {
    for (;;) {
      const body = JSON.stringify({ item: "tea", quantity: randomInt(1, 13) });
      const answer = await fetch(`${url}/stores/default/orders`, { method: "POST", body })
        .then((response) => response.json())
        .catch(() => null);
      if (!answer) return;
      if (answer.id) confirmed.push(answer.id);
      else if (answer.error.includes("card_limit")) declined++;
      onAnswer();
    }
  }

  async function openAndKill() {
    const shop = await startProgram([process.execPath, "examples/shop/shop.js"], {
      DATABASE_URL: weave.db.url,
    });
    let buyers: Promise<void>[] = [];
    await new Promise<void>((answered) => {
      buyers = Array.from({ length: 3 }, () => buyUntilKilled(shop.url, answered));
    });
    await sleep(randomInt(20));
    await shop.kill();
    await Promise.all(buyers);
  }
  // The first makes the tables. Then three replicas run side by side, 33 lives each.
  await openAndKill();
  await Promise.all(
    Array.from({ length: 3 }, async () => {
      for (let life = 0; life < 33; life++) await openAndKill();
    }),
  );

  const ids = async (db, query: string) => (await db.sql(`${query} order by 1`)).map(({ id }) => id);
  const orders = await eventually(async () => {
    expect(await weave.db.sql("select from weave.queue")).toEqual([]);
    const committed = await ids(weave.db, "select id from orders");
    expect(await ids(warehouseDb, "select order_id as id from shipments")).toEqual(committed);
    return committed;
  });
  expect(orders).toEqual(expect.arrayContaining(confirmed));
  expect(confirmed.length).toBeGreaterThan(50);
  expect(declined).toBeGreaterThan(0);
  expect(warehouse.output()).toContain("Already shipped");
}, 180_000);
