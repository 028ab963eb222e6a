import { fileURLToPath } from "node:url";
import { eventually, startWeave } from "../harness/index.ts";
import { startProxy } from "../harness/proxy.ts";

const skewedClock = fileURLToPath(new URL("./skewed-clock.cjs", import.meta.url));

/** An API or dispatcher process behind a proxy of its own. All that it prints goes into the evidence. */
export async function startReplica(command, settings, cluster, evidence) {
  const proxy = await startProxy(cluster.address);
  const env = {
    ...settings,
    WEAVE_DATABASE_URL: proxy.route(settings.WEAVE_DATABASE_URL),
    NODE_OPTIONS: `--require ${JSON.stringify(skewedClock)}`,
  };
  let current;
  let killed;

  async function startOnce() {
    const started = await startWeave(command, env, { quiet: true }).catch((error) => {
      evidence.logs.push(error.message);
      throw error;
    });
    current = started;
    void started.exited.then(() => {
      evidence.logs.push(started.output());
      if (killed !== started) evidence.crashes.push(`${command}: ${started.output().slice(-1_000)}`);
    });
  }

  // A process refuses to start while the database is down, and a supervisor would try again.
  const start = () => eventually(startOnce, { timeoutMs: 120_000, intervalMs: 500 });
  function kill() {
    killed = current;
    return current.kill();
  }

  await start();
  return {
    proxy,
    get url() {
      return current.url;
    },
    signal: (name) => current.signal(name),
    read: (path) => fetch(current.metricsUrl + path),
    killAndRestart: () => kill().then(start),
    stop: () => kill().then(proxy.stop),
  };
}
