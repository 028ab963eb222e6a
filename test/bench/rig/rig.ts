import { execFileSync, fork } from "node:child_process";
import { on, once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { connect, startInstallation } from "../../harness/index.ts";
import { startPrivateServer } from "../../harness/server.ts";
import { cpuMicroseconds, parentOf } from "./usage.ts";

export const secret = `whsec_${Buffer.from("a secret that suits every format").toString("base64")}`;

/** Starts a script of the benchmarks, by its path under test/bench. */
export function forkScript(name, env) {
  const child = fork(new URL(`../${name}`, import.meta.url), {
    env: { ...process.env, SECRET: secret, ...env },
  });
  child.on("exit", (status) => {
    if (status) throw new Error(`${name} failed`);
  });
  return Object.assign(child, { end: () => child.kill("SIGKILL") && once(child, "exit") });
}

async function startReceiver(CERTIFICATE, KEY) {
  const child = forkScript("rig/receiver-process.ts", { CERTIFICATE, KEY });
  const next = async (name) => {
    for await (const [message] of on(child, "message")) if (name in message) return message[name];
  };
  const ask = (command, values?) => child.send({ command, ...values }) && next(command);
  const listen = (count, tls = false) => ask("listen", { count, tls });
  return {
    url: (await listen(1))[0],
    pid: child.pid,
    stop: child.end,
    /** Opens this many more ports, and answers their origins. */
    listen,
    received: () => ask("received"),
    /** Starts a count. `done` resolves once that many distinct deliveries have been acknowledged. */
    async expect(expected, format?) {
      await ask("begin", { expected, format });
      return { done: expected && next("done") };
    },
  };
}

/** Runs `work` with a durable PostgreSQL at its default settings and a verifying receiver. */
export async function withRig(work) {
  const folder = await mkdtemp(path.join(tmpdir(), "weave-bench-"));
  const [certificate, key] = ["certificate.pem", "key.pem"].map((name) => path.join(folder, name));
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-out", certificate, "-keyout", key], { stdio: "ignore" });
  process.env.NODE_EXTRA_CA_CERTS = certificate;

  const server = await startPrivateServer({ durable: true });
  const receiver = await startReceiver(certificate, key);
  const admin = await connect(server.url);
  const postmaster = parentOf(admin.processID);
  await admin.end();

  async function withWeave(use) {
    const env = { WEAVE_CONNECTION_SECRET_TEST: secret };
    const weave = await startInstallation({ dispatcher: false, serverUrl: server.url, env });
    return await use(weave).finally(() => weave.stop());
  }
  try {
    await work({
      serverUrl: server.url,
      receiver,
      withWeave,
      databaseCpu: () => cpuMicroseconds(postmaster),
    });
  } finally {
    await Promise.all([receiver.stop(), server.stop(), rm(folder, { recursive: true })]);
    delete process.env.NODE_EXTRA_CA_CERTS;
  }
}
