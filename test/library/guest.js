// Runs two instances, and prints what they changed in the process. It ends only if they leave nothing running.
import dns from "node:dns";
import http from "node:http";
import { propagation, trace } from "@opentelemetry/api";
import pg from "pg";
import { register } from "prom-client";
import { z } from "zod";

const listeners = (emitter) =>
  emitter.eventNames().map((name) => `${String(name)} ${emitter.listenerCount(name)}`);
const parsers = Object.values(pg.types.builtins).map((oid) => pg.types.getTypeParser(oid));

function globals() {
  return structuredClone({
    listeners: listeners(process),
    names: Reflect.ownKeys(globalThis).map(String),
    env: { ...process.env },
    metrics: register.getMetricsAsArray().map(({ name }) => name),
    tracing: [trace.getTracerProvider().getDelegate().constructor.name, propagation.fields()],
    pgDefaults: JSON.stringify(pg.defaults),
    pgParsers: Object.values(pg.types.builtins).map(
      (oid, index) => pg.types.getTypeParser(oid) === parsers[index],
    ),
    zodConfig: Object.entries(z.config()).map(String),
    zodNames: Object.keys(z.toJSONSchema(z.globalRegistry, { unrepresentable: "any" }).schemas),
    dns: [dns.getServers(), dns.getDefaultResultOrder()],
    report: process.report.excludeNetwork ?? false,
    stackTraceLimit: Error.stackTraceLimit,
  });
}

// What Node and zod set up on first use is not Weave's doing.
z.object({}).parse({});
await new Response("").text();
console.log("");
const before = globals();

const { startWeave } = await import("@weave-outbox/server");
const { options, receiverUrl } = JSON.parse(process.argv[2]);
const instances = [await startWeave(options), await startWeave({ ...options, dnsServers: ["127.0.0.1:9"] })];
const [{ client, handler }] = instances;
const server = http.createServer(handler).listen(0, "127.0.0.1");
await client.saveSubscription({ name: "guest", url: receiverUrl, event_types: ["guest.came"] });
await client.emitEvent({ type: "guest.came", data: 1 });
await new Promise((resolve) =>
  http.get(`http://127.0.0.1:${server.address().port}/openapi.json`, { agent: false }, (response) =>
    response.resume().on("end", resolve),
  ),
);
while ((await client.listDeliveries({ status: "delivered" })).items.length === 0);
const during = globals();

server.close();
await Promise.all(instances.map((weave) => weave.stop()));
console.log(JSON.stringify({ before, during }));
