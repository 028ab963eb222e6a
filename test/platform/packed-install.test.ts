import { exec } from "node:child_process";
import { copyFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { requireProgram } from "../deploy/programs.ts";
import { startReceiver } from "../harness/index.ts";
import { scratchFolder, shellIn, startDev } from "./dev-process.ts";
import { followGuide } from "./follow-guide.ts";
import { followReadme } from "./follow-readme.ts";
import { startReader } from "./reader.ts";

const run = promisify(exec);
const checkout = fileURLToPath(new URL("../..", import.meta.url));
const folder = scratchFolder();
const shell = shellIn(folder);
afterAll(() => rmSync(folder, { recursive: true }));

let installCommand;
let installation;
beforeAll(async () => {
  const packed = await run(`npm pack --ignore-scripts --silent --pack-destination "${folder}"`, {
    cwd: checkout,
  });
  writeFileSync(path.join(folder, "package.json"), "{}");
  installCommand = `npm install ./${packed.stdout.trim()}`;
  installation = await run(`${installCommand} --offline --no-audit --loglevel=warn`, shell);
}, 240_000);

test("npm installs it without a warning about scripts", () => {
  expect(installation.stderr).not.toContain("install-scripts");
});

test("the packed package runs weave dev, and its entry points have types", { timeout: 240_000 }, async () => {
  // npm puts a dependency here, where nothing finds it, if it is not at the top of our node_modules.
  for (const stray of ["apps", "packages"]) {
    expect(existsSync(path.join(folder, "node_modules/weave-outbox", stray))).toBe(false);
  }

  const dev = await startDev(["npx", "--no", "weave"], shell);
  expect(dev.output()).toContain("delivered and its signature verified");
  expect(dev.suggested("subscriptions save")).toMatch(/^ +npx weave /);
  await run(dev.suggested("subscriptions save"), shell);

  const link = new URL(/^Console +(\S+)/m.exec(dev.output())[1]);
  expect(link.hash).toMatch(/^#token=wv_/);
  const [, script] = /<script .*src="([^"]+)"/.exec(await (await fetch(link)).text());
  expect((await fetch(new URL(script, link))).headers.get("content-type")).toContain("javascript");

  const consumers = ["consumer.mts", "library-consumer.mts", "testing-consumer.mts"];
  for (const name of consumers) copyFileSync(new URL(name, import.meta.url), path.join(folder, name));
  const tools = path.join(checkout, "node_modules");
  const options = `--strict --module nodenext --target es2023 --types node --typeRoots "${tools}/@types"`;
  const compiled = await run(`"${tools}/.bin/tsc" ${options} ${consumers.join(" ")}`, shell).catch(
    (error) => error,
  );
  expect(compiled.stdout).toBe("");
  const { stdout } = await run(`node consumer.mjs ${dev.url} "$(cat .weave/token)"`, shell);
  expect(JSON.parse(stdout)).toEqual({
    statuses: ["delivered"],
    refusal: "missing-header",
    emit: "function",
  });

  expect((await run('node library-consumer.mjs "$(cat .weave/database-url)"', shell)).stdout).toBe("200\n");
  const inTest = 'node testing-consumer.mjs "$(cat .weave/database-url)" "$(cat .weave/master-key)"';
  expect((await run(inTest, shell)).stdout).toBe("1042\n");

  // npx does not pass SIGTERM on to the program, which has to notice that its parent is gone.
  dev.child.kill("SIGTERM");
  await dev.closed;
  expect(dev.output()).toContain("Stopped.");
});

describe.concurrent("in an Express and drizzle application", { timeout: 240_000 }, () => {
  const follow = (page, { onTestFinished }) =>
    startReader(page, { installed: folder, installCommand }, onTestFinished);

  test("the README adds webhooks and the portal with three commands and 25 lines", async (context) => {
    const receiver = await startReceiver();
    context.onTestFinished(receiver.stop);
    await followReadme(await follow("README.md", context), receiver);
  });

  test("every block of the guide does what the guide says", async (context) => {
    requireProgram(context, "curl");
    await followGuide(await follow("docs/guide.md", context));
  });
});
