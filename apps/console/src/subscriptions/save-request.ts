import type { InputOf } from "@weave-outbox/sdk";
import type { Subscription } from "../session/session.ts";
import { listOf, type Values } from "../ui/form.tsx";

/** The request that the form's values stand for. What the form does not show is kept from the last revision. */
export function saveRequest(values: Values, last: Subscription | undefined): InputOf<"saveSubscription"> {
  const { name = "", url = "", path = "", delays, timeout, rate, headers } = values;
  const format = values.format as Subscription["format"];
  const keptBackoff = last && !("delays_seconds" in last.retry) ? last.retry : undefined;
  const options = {
    name,
    format,
    event_types: listOf(values.event_types),
    retry: delays ? { delays_seconds: delays === "none" ? [] : listOf(delays).map(Number) } : keptBackoff,
    timeout_seconds: timeout ? Number(timeout) : undefined,
    rate_limit_per_second: rate ? Number(rate) : undefined,
    ordered: "ordered" in values,
    statuses: last?.statuses ?? undefined,
    ...(format === "standard" && { envelope: last?.envelope, header_prefix: last?.header_prefix }),
  };
  if (last?.signing_slot) {
    return {
      ...options,
      path,
      connection_revision_id: last.connection_revision_id ?? "",
      signing_slot: last.signing_slot,
    };
  }
  return {
    ...options,
    url,
    headers: "drop_headers" in values ? {} : headers ? parseHeaders(headers) : undefined,
  };
}

export function delaysText(last: Subscription | undefined): string {
  return last && "delays_seconds" in last.retry ? last.retry.delays_seconds.join(", ") || "none" : "";
}

function parseHeaders(text: string): Record<string, string> {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const colon = line.indexOf(":");
      if (colon < 0) throw new Error("Write each header on its own line, as Name: value.");
      return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
    }),
  );
}
