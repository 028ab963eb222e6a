import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { freePort } from "@weave-outbox/local-postgres";
import { loadSettings, settingsSchema } from "@weave-outbox/runtime";
import { expect, onTestFinished } from "vitest";
import { createDatabase, eventually, runWeave, startReceiver, weaveBin } from "../harness/index.ts";
import { inRepository, run, startServer, testFolder } from "./programs.ts";

const dockerfile = readFileSync(inRepository("deploy/Dockerfile"), "utf8");
const imageSettings = Object.fromEntries(
  [...dockerfile.matchAll(/^ENV (WEAVE_\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]),
);
const [, ...healthCheckArgs] = JSON.parse(/^HEALTHCHECK .* CMD (.*)$/m.exec(dockerfile)[1]);

export const image = `weave-outbox:${JSON.parse(readFileSync(inRepository("package.json"), "utf8")).version}`;

export const newMasterKey = () => randomBytes(32).toString("base64");

/** The secrets that an operator would make, for an empty database. */
export async function newSecrets() {
  const db = await createDatabase({ migrated: false });
  onTestFinished(db.drop);
  return { "database-url": db.url, "master-key": newMasterKey() };
}

/**
 * Stands in for a container of the image: the built command with the image's settings and the given ones.
 * `files` are its mounts. They go under a folder of the test's, and its ports become free ones on loopback.
 */
export async function prepareContainer({ args, env: given, files }) {
  const root = testFolder();
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    writeFileSync(path.join(root, file), `${text.replaceAll("=/run/", `=${root}/run/`)}\n`);
  }
  const declared = Object.entries({ ...imageSettings, ...given });
  expect(declared.filter(([name]) => !(name in settingsSchema.shape))).toEqual([]);
  const env = Object.fromEntries(declared.map(([name, value]) => [name, value.replace(/^\//, `${root}/`)]));
  const settings = loadSettings(env);
  expect(settings.host).toBe("0.0.0.0");

  const ports = { [settings.port]: await freePort(), [settings.metricsPort]: await freePort() };
  Object.assign(env, {
    WEAVE_HOST: "127.0.0.1",
    WEAVE_PORT: String(ports[settings.port]),
    WEAVE_METRICS_PORT: String(ports[settings.metricsPort]),
    WEAVE_URL_PRIVATE_NETWORKS: '["127.0.0.0/8"]',
  });
  return {
    settings,
    url: (containerPort) => `http://127.0.0.1:${ports[containerPort]}`,
    run: (command = args) => runWeave(command, { env }),
    start: () => startServer(process.execPath, [weaveBin, ...args], ports[settings.metricsPort], { env }),
    checkHealth: () => run(process.execPath, healthCheckArgs, { env }),
  };
}

/** Bootstraps in the container, as the docs say, then subscribes and emits through the API at `url`. */
export async function expectDelivery(container, url) {
  const { token } = JSON.parse((await container.run(["bootstrap", "--output", "json"])).stdout);
  const receiver = await startReceiver();
  onTestFinished(receiver.stop);
  const post = async (collection, body) => {
    const response = await fetch(
      `${url}/api/v1/tenants/default/projects/default/environments/default/${collection}`,
      { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(body) },
    );
    return response.json();
  };
  await post("subscriptions", { name: "orders", url: receiver.url, event_types: ["*"] });
  const { id } = await post("events", { type: "order.placed", data: {} });
  await eventually(() => expect(receiver.requests).toMatchObject([{ headers: { "webhook-id": id } }]));
}
