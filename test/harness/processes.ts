import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { eventually } from "./eventually.ts";

export const weaveBin = fileURLToPath(new URL("../../apps/cli/bin/weave.cjs", import.meta.url));

const running = new Set();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

/** `launcher` is the command that runs the CLI. */
export function spawnWeave(args, env, cwd?, launcher = [process.execPath, weaveBin]) {
  // The developer's own settings must not reach the processes under test.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("WEAVE_"));
  const child = spawn(launcher[0], [...launcher.slice(1), ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
  });
  running.add(child);
  const printed = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      printed[stream] += text;
    });
  }
  const exited = once(child, "close").then(([status]) => {
    running.delete(child);
    return status;
  });
  return { child, printed, exited };
}

/** Runs the built CLI to its end. */
export async function runWeave(args, { env = {}, stdin = "", cwd = undefined } = {}) {
  const { child, printed, exited } = spawnWeave(args, env, cwd);
  child.stdin.on("error", () => {}).end(stdin);
  return { status: await exited, ...printed };
}

/** Starts `weave api`, `dispatcher` or `serve` on free ports, and waits until it has started. */
export async function startWeave(
  command,
  env,
  { quiet = false, launcher = undefined, cwd = undefined } = {},
) {
  const settings = { WEAVE_PORT: "0", WEAVE_METRICS_PORT: "0", ...env };
  const { child, printed, exited } = spawnWeave([command], settings, cwd, launcher);
  const output = () => printed.stdout + printed.stderr;
  if (!quiet) {
    // Shown only beside a test that fails.
    child.stdout.on("data", (text) => text.includes('"level":"error"') && console.error(text));
    child.stderr.on("data", console.error);
  }
  await eventually(() => child.exitCode !== null || output().includes('"started"'), { timeoutMs: 40_000 });
  if (child.exitCode !== null) throw new Error(`weave ${command} exited:\n${output()}`);
  const metricsUrl = `http://127.0.0.1:${/"metrics_port":(\d+)/.exec(output())[1]}`;
  const end = (signal) => {
    child.kill(signal);
    return exited;
  };
  return {
    pid: child.pid,
    url: /"url":"([^"]+)"/.exec(output())?.[1],
    metricsUrl,
    output,
    exited,
    signal: (name) => child.kill(name),
    stop: () => end("SIGTERM"),
    kill: () => end("SIGKILL"),
    /** The value of one sample, such as `weave_attempts_total{outcome="ACK"}`, or 0 if it has none yet. */
    async metric(sample) {
      const lines = (await (await fetch(`${metricsUrl}/metrics`)).text()).split("\n");
      const after = (prefix) => lines.find((line) => line.startsWith(prefix))?.slice(prefix.length);
      const value = after(`${sample} `);
      if (value !== undefined) return Number(value);
      // A misspelt name would read 0 for ever. The installation's gauges are absent while the database is.
      const [name] = sample.split("{");
      if (!after(`# TYPE ${name} `) && after("weave_database_up ") === "1") {
        throw new Error(`weave ${command} serves no sample ${sample}. Is it misspelt, or not built yet?`);
      }
      return 0;
    },
  };
}
