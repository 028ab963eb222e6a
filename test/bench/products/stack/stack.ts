// A product in one set-up with all that it needs, and a receiver of its own.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { createDatabase, runOnce } from "../../../harness/database.ts";
import { cpuMicroseconds, proportionalMB } from "../../rig/usage.ts";
import { startReceiver, trustedRoot } from "../receiver.ts";
import { createPart, runToEnd } from "./part.ts";
import { postgres, rabbitMq, redis } from "./stores.ts";

const savesAtOnce = 4;

// The network is the benchmark's own, and the kernel hands out only higher ports.
let lastPort = 20_000;
const newPort = () => ++lastPort;

export async function startStack({ label, product, program, setup }, logFolder) {
  const folder = await mkdtemp(path.join(tmpdir(), "stack-"));
  const placeOf = (name) => ({
    folder,
    log: path.join(logFolder, `${label} ${name}.log`.replace(/\W+(?!log$)/g, "-")),
  });
  const [redisPort, rabbitMqPort] = [newPort(), newPort()];
  const receiver = await startReceiver(product.signature);
  const parts = {
    ...(setup.redis && { Redis: redis(placeOf("Redis"), redisPort, setup.redis) }),
    ...(setup.rabbitMq && { RabbitMQ: await rabbitMq(placeOf("RabbitMQ"), rabbitMqPort, newPort) }),
    PostgreSQL: await postgres(newPort()),
  };
  async function stop() {
    for (const part of Object.values(parts).reverse()) await part.kill();
    await Promise.all([
      receiver.stop(),
      parts.PostgreSQL.remove(),
      rm(folder, { recursive: true, maxRetries: 5 }),
    ]);
  }

  let db;
  let api;
  try {
    for (const store of Object.values(parts)) await store.start();
    db = await createDatabase({ serverUrl: parts.PostgreSQL.url(), migrated: false });
    const run = (command, env) => runToEnd(folder, command, env);
    const installed = await product.install({
      program,
      db,
      redisPort,
      rabbitMqPort,
      trustedRoot,
      newPort,
      run,
    });
    for (const [name, description] of Object.entries(installed.parts)) {
      parts[name] = createPart(placeOf(name), description);
      await parts[name].start();
      // Before the worker, since Convoy's takes some seconds to learn of a project made after it started.
      if (name === "API") api = await installed.connect();
    }
  } catch (error) {
    await stop();
    throw error;
  }

  let customerCount = 0;
  const ofEachPart = (read) =>
    Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, read(part.pid())]));
  return {
    api,
    parts,
    receiver,
    stop,
    cpu: () => ofEachPart(cpuMicroseconds),
    memory: () => ofEachPart(proportionalMB),
    attemptsRecorded: async () =>
      Number((await db.sql(`select count(*) from ${product.attemptsTable}`))[0].count),
    analyze: () => runOnce(db.adminUrl, "analyze"),
    checkpoint: () => runOnce(db.adminUrl, "checkpoint"),

    /** Makes a customer for each URL, with that many endpoints under it. */
    async addCustomers(urls, endpoints = 1) {
      const customers = [];
      const remaining = urls.entries();
      async function saveSome() {
        for (const [n, url] of remaining) {
          const own = Array.from({ length: endpoints }, (_, endpoint) => `${url}/${endpoint}`);
          customers[n] = { ...(await api.addCustomer(`customer-${++customerCount}`, own)), endpoints };
        }
      }
      await Promise.all(Array.from({ length: savesAtOnce }, saveSome));
      return customers;
    },
  };
}
