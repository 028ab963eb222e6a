import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BasicTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { emit } from "@weave-outbox/emit";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../harness/index.ts";
import { expectProblem, openTransaction, sharedInstallation } from "../harness/scenario.ts";
import { failWith, shop } from "./fixtures.ts";
import { testOtlpReceiver } from "./otlp-receiver.ts";

const weave = sharedInstallation({ dispatcher: false });
const traceId = "4bf92f3577b34da6a3ce929d0e0e4736";
const traceparent = `00-${traceId}-00f067aa0ba902b7-01`;

const listsModules = `data:text/javascript,${encodeURIComponent(`
  import { createRequire } from "node:module";
  process.on("exit", () => console.log(Object.keys(createRequire("/").cache).join()));
`)}`;
const listingModules = { NODE_OPTIONS: `--import=${listsModules}` };

async function dispatcherWith(env) {
  const dispatcher = await weave.startDispatcher(env);
  onTestFinished(dispatcher.kill);
  return dispatcher;
}

test("one trace goes from an emit by each route to every attempt, and holds nothing private", async () => {
  const otlp = await testOtlpReceiver();
  const tenant = await shop(weave, undefined, {
    retry: { delays_seconds: [0] },
    keep_responses: true,
    send_traceparent: true,
    headers: { "X-Api-Key": "private-header" },
  });
  await tenant.edit({ url: `${tenant.receiver.url}/private-path?token=private-query` });
  tenant.receiver.handler = (request, response) =>
    tenant.receiver.requests.length === 1 ? failWith("private-answer", {}, 503)(request, response) : 204;

  const exporter = new OTLPTraceExporter({ url: `${otlp.http.url}/v1/traces` });
  const application = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const checkout = application.getTracer("shop").startSpan("checkout");
  const parent = checkout.spanContext();
  const event = {
    type: "order.paid",
    data: { card: "private-data" },
    tags: ["order:private-tag"],
    traceparent: `00-${parent.traceId}-${parent.spanId}-01`,
  };
  const tx = await openTransaction(weave.db);
  await emit(tx, { scope: tenant.scope, ...event });
  await tx.query("select weave.emit($1, 'order.paid', '{}', traceparent => $2)", [
    tenant.scope,
    event.traceparent,
  ]);
  await tx.query("commit");
  await tenant.ok("POST", `${tenant.E}/events`, event);
  checkout.end();
  await application.shutdown();

  const dispatcher = await dispatcherWith({ ...listingModules, OTEL_EXPORTER_OTLP_ENDPOINT: otlp.http.url });
  const deliveries = await tenant.until({ status: "delivered" }, 3);
  expect(await dispatcher.stop()).toBe(0);
  expect(dispatcher.output()).toContain("@opentelemetry/sdk-trace");

  const [root, ...spans] = otlp.spans;
  expect(root).toMatchObject({ name: "checkout", traceId: parent.traceId, spanId: parent.spanId });
  const attempts = (await Promise.all(deliveries.map(tenant.attempts))).flat();
  expect([attempts.length, spans.length]).toEqual([4, 4]);
  for (const { id, generation, outcome, http_status } of attempts) {
    const span = spans.find(({ attributes }) => attributes["weave.attempt.id"] === id);
    expect(span).toMatchObject({
      name: "weave.attempt",
      service: "weave-outbox",
      traceId: parent.traceId,
      parentSpanId: parent.spanId,
      attributes: {
        "weave.attempt.generation": generation,
        "weave.attempt.outcome": outcome,
        "http.response.status_code": http_status,
        "server.port": tenant.receiver.port,
      },
    });
    expect(span.status?.code === 2).toBe(outcome !== "ACK");
  }
  expect(tenant.receiver.requests.map(({ headers }) => headers.traceparent).sort()).toEqual(
    spans.map(({ spanId }) => `00-${parent.traceId}-${spanId}-01`).sort(),
  );
  expect(otlp.bodies.join()).toContain("order.paid");
  expect(otlp.bodies.join()).not.toMatch(/private|whsec_|v1,/);
});

test.each(["grpc", "http/json"])(
  "%s exports what was sampled, and no receiver is told unasked",
  async (protocol) => {
    const otlp = await testOtlpReceiver();
    const tenant = await shop(weave, () => 204);
    const dispatcher = await dispatcherWith({
      OTEL_EXPORTER_OTLP_ENDPOINT: protocol === "grpc" ? otlp.grpcUrl : otlp.http.url,
      OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
      OTEL_SERVICE_NAME: "webhooks",
      OTEL_TRACES_SAMPLER: "parentbased_always_off",
      OTEL_BSP_SCHEDULE_DELAY: "10",
    });
    await tenant.attempt("{}");
    await tenant.attempt("{}", { traceparent: traceparent.replace(/01$/, "00") });
    const { id } = await tenant.attempt("{}", { traceparent });
    await eventually(() => otlp.spans.length > 0);
    await dispatcher.stop();

    expect(otlp.spans).toMatchObject([
      { traceId, service: "webhooks", attributes: { "weave.delivery.id": id } },
    ]);
    expect(tenant.receiver.requests.filter(({ headers }) => headers.traceparent)).toEqual([]);
  },
);

test("with no exporter the SDK is not loaded, and a subscription that asks gets the event's own context", async () => {
  const tenant = await shop(weave, () => 204, { send_traceparent: true }, "subscribe");
  const dispatcher = await dispatcherWith(listingModules);
  const delivery = await tenant.attempt("{}", { traceparent });
  await tenant.attempt("{}");
  await dispatcher.stop();

  expect(tenant.receiver.requests.map(({ headers }) => headers.traceparent)).toEqual([
    traceparent,
    undefined,
  ]);
  expect((await tenant.inspect(delivery)).request.headers).toContainEqual({
    name: "traceparent",
    value: traceparent,
    accuracy: "approximate",
  });
  expect(dispatcher.output()).not.toMatch(/@opentelemetry\/(?!api\/)/);

  const both = { url: tenant.receiver.url, headers: { TraceParent: traceparent } };
  const refused = await tenant.request("PATCH", `${tenant.E}/subscriptions/shop`, both);
  expectProblem(refused, 422, "WV-VALIDATION", "/send_traceparent");
});

test("a collector that refuses, or a protocol that is not known, is logged and stops no delivery", async () => {
  const otlp = await testOtlpReceiver();
  const tenant = await shop(weave, () => 204);
  for (const [env, message] of [
    [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${otlp.http.url}/wrong` }, "spans could not be exported"],
    [{ OTEL_TRACES_EXPORTER: "otlp", OTEL_EXPORTER_OTLP_PROTOCOL: "thrift" }, "must be one of http/protobuf"],
  ]) {
    const dispatcher = await dispatcherWith(env);
    expect((await tenant.attempt()).status).toBe("delivered");
    expect(await dispatcher.stop()).toBe(0);
    expect(dispatcher.output()).toContain(message);
  }
});
