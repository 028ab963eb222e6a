// Every copy of @opentelemetry/api 1.x shares its state under these two symbols, so this needs no import.
const apiKey = Symbol.for("opentelemetry.js.api.1");
const spanKey = Symbol.for("OpenTelemetry Context Key SPAN");

interface Span {
  spanContext(): { traceId: string; spanId: string; traceFlags: number };
}

interface Globals {
  [apiKey]?: { context?: { active(): { getValue(key: symbol): Span | undefined } } };
}

/** The W3C traceparent of the application's active span, if it uses OpenTelemetry and has one. */
export function activeTraceparent(): string | undefined {
  const span = (globalThis as Globals)[apiKey]?.context?.active().getValue(spanKey)?.spanContext();
  return (
    span && `00-${span.traceId}-${span.spanId}-${(span.traceFlags & 0xff).toString(16).padStart(2, "0")}`
  );
}
