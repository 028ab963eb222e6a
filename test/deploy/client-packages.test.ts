import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { startInstallation, startReceiver } from "../harness/index.ts";
import { shellIn } from "../platform/dev-process.ts";
import { inRepository, run, testFolder } from "./programs.ts";

vi.setConfig({ testTimeout: 120_000 });

let weave;
beforeAll(async () => {
  weave = await startInstallation();
});
afterAll(() => weave.stop());

/** Packs a package, installs it in an empty folder, and compiles its consumer there. */
async function install(name) {
  const folder = testFolder();
  const shell = shellIn(folder);
  const source = inRepository(`packages/${name}`);
  const { dependencies = {} } = JSON.parse(readFileSync(path.join(source, "package.json"), "utf8"));
  // What it declares is packed from the checkout too, so that no registry is needed.
  const sources = [source, ...Object.keys(dependencies).map((each) => inRepository(`node_modules/${each}`))];
  const packed = await run("npm", ["pack", "--ignore-scripts", "--silent", ...sources], shell);
  writeFileSync(path.join(folder, "package.json"), "{}");
  const tarballs = packed.stdout.trim().split("\n");
  await run("npm", ["install", "--offline", "--no-audit", "--ignore-scripts", ...tarballs], shell);

  copyFileSync(new URL(`consumers/${name}.mts`, import.meta.url), path.join(folder, "consumer.mts"));
  const options = ["--strict", "--module", "nodenext", "--target", "es2023", "--types", "node"];
  const compiled = await run(
    inRepository("node_modules/.bin/tsc"),
    [...options, "--typeRoots", inRepository("node_modules/@types"), "consumer.mts"],
    shell,
  ).catch((error) => error);
  expect(compiled.stdout).toBe("");

  const listed = (within) => readdirSync(path.join(folder, "node_modules", within));
  expect(listed("@weave-outbox")).toEqual([name]);
  return {
    dependencies: listed("").filter((entry) => entry !== "@weave-outbox" && !entry.startsWith(".")),
    run: async (...args) => (await run(process.execPath, ["consumer.mjs", ...args], shell)).stdout.trim(),
  };
}

test("the SDK installs without the server, and calls the API", async () => {
  const sdk = await install("sdk");
  expect(sdk.dependencies).toEqual(["jsonc-parser", "zod"]);
  expect(await sdk.run(weave.url, weave.token)).toBe('{"n":1152921506151679042}');
});

test("emit installs alone, and commits an event", async () => {
  const emit = await install("emit");
  expect(emit.dependencies).toEqual([]);
  const id = await emit.run(inRepository("node_modules/pg"), weave.db.url);
  expect(await weave.ok("GET", `${weave.E}/events/${id}`)).toMatchObject({ type: "by.emit" });
});

test("the receiver kit installs alone, and verifies a delivery", async () => {
  const kit = await install("receiver");
  expect(kit.dependencies).toEqual([]);
  const receiver = await startReceiver();
  onTestFinished(receiver.stop);
  const { secret } = await weave.subscribeByUrl(receiver);
  await weave.emit("order.paid", { total: 42 });
  const [{ headers, text }] = await receiver.received();
  expect(await kit.run(secret, JSON.stringify(headers), text)).toBe("42");
});
