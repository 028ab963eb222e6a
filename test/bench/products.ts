// Weave against Svix, Outpost and Convoy. docs/comparison-method.md has the method and the variables.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const comparison = fileURLToPath(new URL("products/compare-process.ts", import.meta.url));

/**
 * Outpost and Convoy listen on every address, so everything runs in a network that has only loopback.
 * It has its own process ids too, so that no server outlives it.
 */
export default async function products() {
  const BENCH_RESULTS = process.env.BENCH_RESULTS ?? (await mkdtemp(path.join(tmpdir(), "weave-products-")));
  const TMPDIR = await mkdtemp(path.join(tmpdir(), "weave-bench-"));
  // Under root, PostgreSQL runs as another user.
  await chmod(TMPDIR, 0o711);
  const asUser = process.getuid() === 0 ? [] : ["--user", "--map-current-user", "--keep-caps"];
  const namespaces = [...asUser, "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  // The shell stays as the first process, which reaps the servers that are killed.
  const shell = ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"];
  const child = spawn(
    "unshare",
    [...namespaces, ...shell, process.execPath, ...process.execArgv, comparison],
    {
      env: { ...process.env, BENCH_RESULTS, TMPDIR },
      stdio: "inherit",
    },
  );
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => child.kill("SIGKILL"));
  const [status] = await once(child, "exit");
  await rm(TMPDIR, { recursive: true, maxRetries: 5 });
  if (status !== 0) process.exitCode = 1;
}
