import { cpSync, existsSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { loadSettings } from "@weave-outbox/runtime";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { eventually } from "../harness/index.ts";
import { expectDelivery, image, newSecrets, prepareContainer } from "./container.ts";
import { inRepository, requireProgram, run, testFolder } from "./programs.ts";

vi.setConfig({ testTimeout: 120_000 });

const folder = inRepository("deploy/compose");
const { services } = parse(readFileSync(path.join(folder, "compose.yaml"), "utf8"), { merge: true });

test("Compose accepts its file, and the secrets that make-secrets writes are usable", async (context) => {
  const compose = requireProgram(context, "docker-compose");
  const cwd = testFolder();
  for (const file of ["compose.yaml", "make-secrets"]) cpSync(path.join(folder, file), path.join(cwd, file));
  await run("./make-secrets", { cwd });
  const { stdout } = await run(compose, ["--file", "compose.yaml", "config"], { cwd });
  const { secrets } = parse(stdout);
  const read = () => Object.values(secrets).map(({ file }) => readFileSync(file, "utf8"));
  const written = read();

  const { databaseUrl, masterKeys } = loadSettings({
    WEAVE_DATABASE_URL_FILE: secrets["database-url"].file,
    WEAVE_MASTER_KEY_FILE: secrets["master-key"].file,
  });
  expect(`${new URL(databaseUrl).password}\n`).toBe(readFileSync(secrets["postgres-password"].file, "utf8"));
  expect(masterKeys).toHaveLength(1);
  expect(statSync(path.join(cwd, "secrets")).mode & 0o777).toBe(0o700);
  await run("./make-secrets", { cwd });
  expect(read()).toEqual(written);
});

test("every file that Compose mounts exists", () => {
  const sources = Object.values(services)
    .flatMap(({ volumes = [] }) => volumes.map((volume) => volume.split(":")[0]))
    .filter((source) => source.startsWith("."));
  expect(sources).not.toEqual([]);
  expect(sources.filter((source) => !existsSync(path.join(folder, source)))).toEqual([]);
});

test("the Compose services pass the image's health check and deliver an event", async () => {
  const secrets = await newSecrets();
  const [migrate, api, dispatcher] = await Promise.all(
    [services.migrate, services.api, services.dispatcher].map((service) => {
      expect(service.image).toBe(image);
      const files = Object.fromEntries(
        service.secrets.map((name) => [`/run/secrets/${name}`, secrets[name]]),
      );
      return prepareContainer({ args: service.command, env: service.environment, files });
    }),
  );
  expect(await migrate.run()).toMatchObject({ status: 0, stderr: "" });
  await expect(api.checkHealth()).rejects.toMatchObject({ code: 1 });
  await Promise.all(
    [api, dispatcher].map(async (container) => {
      await container.start();
      await eventually(container.checkHealth, { intervalMs: 200 });
    }),
  );
  await expectDelivery(api, api.url(services.api.ports[0].split(":").at(-1)));
});
