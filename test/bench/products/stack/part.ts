// One program of a stack, which can be killed and started again.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { now } from "../../rig/figures.ts";
import { familyOf } from "../../rig/usage.ts";

const startLimitMs = 180_000;
const trialSettings = JSON.parse(process.env.BENCH_SETTINGS ?? "{}");

/** Nothing of the developer's environment reaches a product, so no telemetry setting or licence key can. */
const optionsIn = (cwd, env) => ({
  cwd,
  env: { PATH: process.env.PATH, HOME: cwd, ...env, ...trialSettings },
});

export async function runToEnd(folder, [program, ...args], env) {
  const options = { ...optionsIn(folder, env), timeout: startLimitMs, maxBuffer: 2 ** 26 };
  return (await promisify(execFile)(program, args, options)).stdout;
}

export function killFamily(pid) {
  for (const member of familyOf(pid)) {
    try {
      process.kill(member, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}

/** `health` is a URL or a check. `tunings` has further settings, by the kind of receiver that they suit. */
export function createPart({ folder, log }, { command, env = {}, health = () => true, tunings = {} }) {
  const check =
    typeof health === "string"
      ? async () => (await fetch(health, { signal: AbortSignal.timeout(5_000) })).ok
      : async () => health();
  let child;
  const isRunning = () => child?.pid !== undefined && child.exitCode === null && child.signalCode === null;
  const isHealthy = async () => isRunning() && (await check().catch(() => false));
  return {
    pid: () => child.pid,
    isHealthy,
    async start(tuning?) {
      const output = openSync(log, "a");
      child = spawn(command[0], command.slice(1), {
        ...optionsIn(folder, { ...env, ...tunings[tuning] }),
        stdio: ["ignore", output, output],
      });
      closeSync(output);
      await once(child, "spawn");
      for (const deadline = now() + startLimitMs; !(await isHealthy()); await sleep(100)) {
        if (!isRunning() || now() > deadline) throw new Error(`${command[0]} did not start. See ${log}`);
      }
    },
    async kill() {
      if (!isRunning()) return;
      killFamily(child.pid);
      await once(child, "exit");
    },
  };
}
