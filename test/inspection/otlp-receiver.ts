// Takes OTLP traces as protobuf or JSON over HTTP, or by gRPC, and decodes them without the SDK.
import { once } from "node:events";
import { createServer } from "node:http2";
import { buffer } from "node:stream/consumers";
import protobuf from "protobufjs";
import { onTestFinished } from "vitest";
import { testReceiver } from "../harness/scenario.ts";

// The fields that the tests read, under their numbers in the protocol.
const Export = protobuf
  .parse(`syntax = "proto3";
    message Export { repeated ResourceSpans resource_spans = 1; }
    message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
    message Resource { repeated Attribute attributes = 1; }
    message ScopeSpans { repeated Span spans = 2; }
    message Span {
      bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5; int32 kind = 6;
      repeated Attribute attributes = 9; Status status = 15;
    }
    message Status { int32 code = 3; }
    message Attribute { string key = 1; Value value = 2; }
    message Value { oneof value { string string_value = 1; int64 int_value = 3; } }`)
  .root.lookupType("Export");

const decode = (bytes) => Export.toObject(Export.decode(bytes), { longs: Number });
const hex = (id) => (typeof id === "string" ? id : id && Buffer.from(id).toString("hex"));
const record = (attributes = []) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue ?? value.intValue]));

export async function testOtlpReceiver() {
  const spans = [];
  const bodies = [];
  function take(bytes, { resourceSpans }) {
    bodies.push(bytes.toString("latin1"));
    for (const { resource, scopeSpans } of resourceSpans) {
      for (const span of scopeSpans.flatMap((scope) => scope.spans)) {
        const [traceId, spanId, parentSpanId] = [span.traceId, span.spanId, span.parentSpanId].map(hex);
        const service = record(resource.attributes)["service.name"];
        spans.push({ ...span, traceId, spanId, parentSpanId, service, attributes: record(span.attributes) });
      }
    }
  }

  const http = await testReceiver(({ url, headers, body }) => {
    if (url !== "/v1/traces") return 404;
    take(body, headers["content-type"] === "application/json" ? JSON.parse(body) : decode(body));
    return 200;
  });

  const grpcFrameBytes = 5;
  const grpc = createServer(async (request, response) => {
    const body = (await buffer(request)).subarray(grpcFrameBytes);
    if (request.url === "/opentelemetry.proto.collector.trace.v1.TraceService/Export")
      take(body, decode(body));
    response.writeHead(200, { "content-type": "application/grpc" }).addTrailers({ "grpc-status": "0" });
    response.end(Buffer.alloc(grpcFrameBytes));
  });
  await once(grpc.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void grpc.close());

  return { spans, bodies, http, grpcUrl: `http://127.0.0.1:${grpc.address().port}` };
}
