import type { Logger } from "@weave-outbox/runtime";
import type { AttemptTracer } from "./attempt-tracer.ts";

function setting(name: string): string {
  return process.env[name]?.trim().toLowerCase() ?? "";
}

function isWanted(): boolean {
  if (setting("OTEL_SDK_DISABLED") === "true") return false;
  const exporters = setting("OTEL_TRACES_EXPORTER");
  if (exporters) return exporters.split(/\s*,\s*/).includes("otlp");
  return Boolean(setting("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") || setting("OTEL_EXPORTER_OTLP_ENDPOINT"));
}

const exporters = {
  "http/protobuf": () => import("@opentelemetry/exporter-trace-otlp-proto"),
  "http/json": () => import("@opentelemetry/exporter-trace-otlp-http"),
  grpc: () => import("@opentelemetry/exporter-trace-otlp-grpc"),
};

/** Loads OpenTelemetry only if its variables ask for it. The SDK reads the rest of them itself. */
export async function startTracing(logger: Logger): Promise<AttemptTracer | undefined> {
  if (!isWanted()) return undefined;
  const protocol =
    setting("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") ||
    setting("OTEL_EXPORTER_OTLP_PROTOCOL") ||
    "http/protobuf";
  // These variables are often set for a whole cluster, so a fault in them must not stop deliveries.
  try {
    if (!Object.hasOwn(exporters, protocol))
      throw new Error(`the protocol must be one of ${Object.keys(exporters).join(", ")}`);
    const { OTLPTraceExporter } = await exporters[protocol as keyof typeof exporters]();
    const { AttemptTracer } = await import("./attempt-tracer.ts");
    const tracer = new AttemptTracer(new OTLPTraceExporter(), logger);
    logger.info({ protocol }, "exporting traces");
    return tracer;
  } catch (error) {
    logger.error(
      { cause: (error as Error).message },
      "tracing is off; check the OTEL_EXPORTER_OTLP variables",
    );
    return undefined;
  }
}
