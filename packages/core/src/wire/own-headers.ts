import type { Signer } from "./format.ts";

// Common firewall rules refuse a request without one.
export const userAgent = ["User-Agent", "weave-outbox"];

/** Adds a subscription's own headers to those of its format. They may replace User-Agent and Content-Type. */
export function withOwnHeaders(sign: Signer, own: Record<string, string> = {}): Signer {
  const names = new Set(Object.keys(own).map((name) => name.toLowerCase()));
  const added = [...Object.entries(own).flat(), ...(names.has("user-agent") ? [] : userAgent)];
  const replacesType = names.has("content-type");
  return (send, body) => {
    const headers = sign(send, body);
    if (replacesType)
      headers.splice(
        headers.findIndex((name) => /^content-type$/i.test(name)),
        2,
      );
    headers.push(...added);
    return headers;
  };
}
