import {
  type Attributes,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { parseTraceParent } from "@opentelemetry/core";
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { Logger } from "@weave-outbox/runtime";
import type { ClaimedLease, ClaimedRevision, Settlement } from "@weave-outbox/store";

export interface AttemptSpan {
  /** Names this span as the parent of the receiver's. */
  traceparent: string;
  /** A lease that ended with no attempt leaves no span. */
  end(result: Pick<Settlement, "end" | "transition">): void;
}

const serviceName = "weave-outbox";

/** One span for each attempt. It registers nothing globally, so it can share a process with another SDK. */
export class AttemptTracer {
  readonly #provider: BasicTracerProvider;
  readonly #tracer: Tracer;

  constructor(exporter: SpanExporter, logger: Logger) {
    this.#provider = new BasicTracerProvider({
      resource: defaultResource()
        .merge(resourceFromAttributes({ "service.name": serviceName }))
        .merge(detectResources({ detectors: [envDetector] })),
      spanProcessors: [new BatchSpanProcessor(reportingFailures(exporter, logger))],
    });
    this.#tracer = this.#provider.getTracer(serviceName);
  }

  start(lease: ClaimedLease, revision: ClaimedRevision): AttemptSpan {
    const parent = lease.traceparent && parseTraceParent(lease.traceparent);
    const span = this.#tracer.startSpan(
      "weave.attempt",
      { kind: SpanKind.CLIENT, attributes: attributesOf(lease, revision) },
      parent ? trace.setSpanContext(ROOT_CONTEXT, { ...parent, isRemote: true }) : ROOT_CONTEXT,
    );
    const { traceId, spanId, traceFlags } = span.spanContext();
    return {
      traceparent: `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`,
      end({ end, transition: { outcome } }) {
        if (outcome === null) return;
        span.setAttribute("weave.attempt.outcome", outcome);
        if ("status" in end) span.setAttribute("http.response.status_code", end.status);
        if (outcome !== "ACK") {
          span.setAttribute(
            "error.type",
            "reason" in end ? end.reason : "status" in end ? `${end.status}` : outcome,
          );
          span.setStatus({ code: SpanStatusCode.ERROR });
        }
        span.end();
      },
    };
  }

  /** Exports what is waiting. A failure has been logged already. */
  stop(): Promise<void> {
    return this.#provider.shutdown().catch(() => {});
  }
}

/** Of the URL only the host and port, since a path can be a secret as well as a query. */
function attributesOf(lease: ClaimedLease, revision: ClaimedRevision): Attributes {
  const { scope, name } = revision.authority;
  const { hostname, port, protocol } = new URL(revision.baseUrl);
  return {
    "http.request.method": "POST",
    "server.address": hostname,
    "server.port": Number(port) || (protocol === "https:" ? 443 : 80),
    "weave.tenant.id": scope.tenantId,
    "weave.project.id": scope.projectId,
    "weave.environment.id": scope.environmentId ?? undefined,
    "weave.subscription.name": name,
    "weave.event.id": lease.eventId,
    "weave.event.type": lease.eventType,
    "weave.delivery.id": lease.deliveryId,
    "weave.attempt.id": lease.token,
    "weave.attempt.generation": lease.attempts + 1,
  };
}

/** The SDK reports a failed export only to its global logger. */
function reportingFailures(exporter: SpanExporter, logger: Logger): SpanExporter {
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error)
          logger.warn({ spans: spans.length, cause: result.error.message }, "spans could not be exported");
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}
