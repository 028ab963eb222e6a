// Someone who follows a page, in a copy of examples/express that has a database of its own.
import assert from "node:assert/strict";
import { exec, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { freePort } from "@weave-outbox/local-postgres";
import { inRepository } from "../deploy/programs.ts";
import { createDatabase, eventually, runOnce } from "../harness/index.ts";
import { shellIn } from "./dev-process.ts";

/** The code blocks of a page. `next` hands them out in order, so `left` holds those that nothing ran. */
export function readBlocks(text: string) {
  const left = [...text.matchAll(/^ *(`{3,}|~{3,})(\w*).*\n([\s\S]*?)^ *\1/gm)].map(
    ([, , language, code]) => ({
      language,
      code,
    }),
  );
  function next(language: string, words: string): string {
    const block = left.shift();
    if (block?.language === language && block.code.includes(words)) return block.code;
    throw new Error(`Expected the ${language} block with "${words}". The page has:\n${block?.code}`);
  }
  return { left, next };
}

/** `installed` is the folder in which `installCommand` has installed the tarball. */
export async function startReader(page: string, { installed, installCommand }, onTestFinished) {
  const ports = { 3000: await freePort(), 9000: await freePort() };
  const withPorts = (text) =>
    text.replaceAll("app.example.com", "localhost:3000").replace(/\b(3000|9000)\b/g, (port) => ports[port]);
  const folder = mkdtempSync(`${installed}-application-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const inFolder = (name) => path.join(folder, name);
  const read = (name) => readFileSync(inFolder(name), "utf8");
  const write = (name, text) => writeFileSync(inFolder(name), text);

  async function newDatabase() {
    const db = await createDatabase({ migrated: false });
    onTestFinished(async () => {
      const madeByInit = await db.sql(
        `select distinct member::regrole::text as name from pg_auth_members
         where roleid::regrole::text in ($1, $2) and member::regrole::text ~ '^weave_(service|migrator)_'`,
        [`weave_api_${db.name}`, `weave_owner_${db.name}`],
      );
      await db.drop();
      const roles = [`weave_owner_${db.name}`, ...madeByInit.map(({ name }) => name)];
      await runOnce(process.env.WEAVE_TEST_DATABASE_URL, `drop role if exists ${roles.join(", ")}`);
    });
    return db;
  }
  const db = await newDatabase();
  cpSync(inRepository("examples/express"), folder, { recursive: true });
  write("server.js", withPorts(read("server.js")));
  write(".env", `DATABASE_URL=${db.url}\n`);

  mkdirSync(inFolder("node_modules"));
  const link = (from, name) => symlinkSync(path.join(from, name), inFolder(`node_modules/${name}`));
  for (const name of Object.keys(JSON.parse(read("package.json")).dependencies))
    link(inRepository("node_modules"), name);

  const shell = shellIn(folder, { NODE_ENV: undefined, DATABASE_URL: undefined, npm_config_offline: "true" });
  const withEnv = (env) => ({ ...shell, env: { ...shell.env, ...env } });

  /** Runs each line, and returns all that they printed. Installing is slow, so one install is shared. */
  async function run(commands: string, env = {}) {
    let output = "";
    for (const command of commands.trim().split("\n")) {
      if (command === installCommand) {
        for (const name of ["weave-outbox", ".bin"]) link(path.join(installed, "node_modules"), name);
        continue;
      }
      const { stdout, stderr } = await promisify(exec)(command, withEnv(env)).catch((error) => {
        throw new Error(`${error.message}${error.stdout}`);
      });
      output += stdout + stderr;
    }
    return output;
  }

  /** Leaves a command running in a terminal of its own, once `isReady` holds for what it has printed. */
  async function start(command: string, isReady, env = {}) {
    const child = spawn(command, { ...withEnv(env), shell: true, detached: true });
    let output = "";
    let running = true;
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        output += text;
      });
    }
    const closed = once(child, "close").then(() => {
      running = false;
    });
    async function stop(signal) {
      if (running) process.kill(-child.pid, signal);
      await closed;
    }
    onTestFinished(() => stop("SIGKILL"));
    await eventually(() => !running || isReady(output), { timeoutMs: 90_000 });
    if (!running) throw new Error(`${command} exited:\n${output}`);
    return { stop, output: () => output };
  }

  const origin = `http://127.0.0.1:${ports[3000]}`;

  /** Opens the settings page, and returns a function that calls the API as the portal in it does. */
  async function openPortal(customer: string) {
    const settings = await (await fetch(`${origin}/settings/webhooks`)).text();
    const frame = new URL(/<iframe src="([^"]+)"/.exec(settings)?.[1] ?? assert.fail(settings), origin);
    const [, script] = /<script .*src="([^"]+)"/.exec(await (await fetch(frame)).text());
    assert.match((await fetch(new URL(script, frame))).headers.get("content-type"), /javascript/);

    const token = new URLSearchParams(frame.hash.slice(1)).get("token");
    const scope = `${origin}/webhooks/api/v1/tenants/default/projects/${customer}/environments/default`;
    return async (method, route, body?) => {
      const response = await fetch(`${scope}/${route}`, {
        method,
        headers: { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/json" }) },
        body: body && JSON.stringify(body),
      });
      return { status: response.status, body: await response.json() };
    };
  }

  const text = withPorts(readFileSync(inRepository(page), "utf8"));
  const startApplication = (command, env?) => start(command, () => fetch(origin).then(() => true), env);
  return { text, db, origin, newDatabase, read, write, run, start, startApplication, openPortal };
}
