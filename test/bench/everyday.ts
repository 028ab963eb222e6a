// Thousands of HTTPS endpoints that each get an event now and then, as most installations see.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { createAuthority } from "../harness/certificates.ts";
import { startDnsServer } from "../harness/dns-server.ts";
import { weaveBin } from "../harness/index.ts";
import { startPrivateServer } from "../harness/server.ts";
import { withBuild } from "./everyday/build.ts";
import { idleLimitsSeconds, meanGapSeconds, startEndpoints, withEmitter } from "./everyday/traffic.ts";
import { percentile, rounded, whole } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";
import { cpuMicroseconds, peakMB } from "./rig/usage.ts";

const endpointCount = Number(process.env.BENCH_ENDPOINTS ?? 2_000);
const seconds = Number(process.env.BENCH_SECONDS ?? 60);
const baseline = process.env.WEAVE_BENCH_BASELINE;

/** Sends to all endpoints, and then only to those that keep a connection, since CPU time cannot be split by endpoint. */
async function measure({ db, subscribe, startDispatcher }, endpoints, hostOf) {
  const customers = await subscribe(
    endpoints.all,
    (endpoint, n) => `https://${hostOf(n)}:${endpoint.port}/hook`,
  );
  const keeping = customers.filter(({ idleSeconds }) => idleSeconds > meanGapSeconds);
  const dispatcher = await startDispatcher();
  const postmasterCpu = () => cpuMicroseconds(db.postmaster);

  return withEmitter(db, async (emitter) => {
    async function phase(emit) {
      const before = { cpu: cpuMicroseconds(dispatcher.pid), databaseCpu: postmasterCpu() };
      const sent = await emit();
      const seen = await endpoints.collect(sent);
      return {
        ...seen,
        cpu: (cpuMicroseconds(dispatcher.pid) - before.cpu) / sent,
        databaseCpu: (postmasterCpu() - before.databaseCpu) / sent,
      };
    }
    await phase(() => emitter.onceEach(customers));
    const mixed = await phase(() => emitter.atRandom(customers, seconds));
    const kept = await phase(() => emitter.atRandom(keeping, seconds));
    const metrics = await (await fetch(`${dispatcher.metricsUrl}/metrics`)).text();
    const failures = metrics.matchAll(/^weave_attempts_total\{outcome="(?!ACK").* (\d+)$/gm);
    const failed = [...failures].reduce((sum, [, count]) => sum + Number(count), 0);
    return { mixed, kept, failed, peakMB: peakMB(dispatcher.pid) };
  });
}

function show(name, { mixed, kept, failed, peakMB }) {
  console.log(`  ${name}: ${failed} failed attempts, at most ${whole(peakMB)} MB`);
  for (const [which, phase] of [
    ["all endpoints", mixed],
    ["those that keep a connection", kept],
  ]) {
    const handshakes = Object.entries(phase.byLimit)
      .filter(([, { deliveries }]) => deliveries > 0)
      .map(([limit, { handshakes, deliveries }]) => `${(handshakes / deliveries).toFixed(3)} at ${limit} s`);
    const latencies = [0.5, 0.99, 1].map((fraction) => rounded(percentile(phase.latenciesMs, fraction)));
    console.log(`    ${which}: ${whole(phase.latenciesMs.length)} deliveries
      CPU each: dispatcher ${whole(phase.cpu)} µs, PostgreSQL with the emit ${whole(phase.databaseCpu)} µs
      handshakes each: ${handshakes.join(", ")}
      emit to receipt, p50, p99 and most: ${latencies.join(", ")} ms`);
  }
}

function handshakesOfKeepers({ mixed, kept }) {
  const counts = [mixed, kept].flatMap(({ byLimit }) =>
    idleLimitsSeconds.filter((limit) => limit > meanGapSeconds).map((limit) => byLimit[limit]),
  );
  const total = (name) => counts.reduce((sum, count) => sum + count[name], 0);
  return total("handshakes") / total("deliveries");
}

export default async function everyday() {
  const root = createAuthority("root", { keyType: "rsa" });
  const issuer = createAuthority("issuer", { keyType: "rsa", parent: root });
  const certificate = issuer.issue("*.customers.test", "localhost");
  const folder = await mkdtemp(path.join(tmpdir(), "weave-bench-"));
  const NODE_EXTRA_CA_CERTS = path.join(folder, "root.pem");
  await writeFile(NODE_EXTRA_CA_CERTS, root.cert);
  const dns = await startDnsServer((name) => (name.endsWith(".customers.test") ? ["127.0.0.1"] : "NXDOMAIN"));
  const server = await startPrivateServer({ durable: true });

  async function run(name, bin, hostOf) {
    const endpoints = await startEndpoints(endpointCount, certificate);
    const result = await withBuild(bin, server.url, { ...dns.env, NODE_EXTRA_CA_CERTS }, (build) =>
      measure(build, endpoints, hostOf),
    ).finally(endpoints.stop);
    show(name, result);
    return result;
  }
  try {
    const ours = await run("This build", weaveBin, (n) => `shop-${n}.customers.test`);
    // A build without WEAVE_DNS_SERVERS finds only this name on loopback. No lookup is cheaper, so it loses nothing.
    const theirs =
      baseline && (await run(baseline, path.join(baseline, "apps/cli/bin/weave.cjs"), () => "localhost"));

    judge("Handshakes a delivery, where connections are kept", handshakesOfKeepers(ours), "<=", 0.05);
    if (theirs)
      judge("Dispatcher CPU there, against the baseline", ours.kept.cpu / theirs.kept.cpu, "<=", 0.2);
    else console.log("        To compare CPU, set WEAVE_BENCH_BASELINE to the folder of another build.");
    judge("Attempts that failed, and so waited for a retry timer", ours.failed, "<=", 0);
    judge("Dispatcher memory, MB", ours.peakMB, "<=", 400);
  } finally {
    dns.stop();
    await Promise.all([server.stop(), rm(folder, { recursive: true })]);
  }
}
