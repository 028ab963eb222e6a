import type { SentHeader, SentRequest } from "../api/attempt-details.ts";
import type { FailureReason, OutcomeCode } from "../delivery/codes.ts";
import {
  type FormatName,
  type FormatOptions,
  isSecretHeader,
  secretFromBytes,
  type WireEvent,
  wireFormats,
  withOwnHeaders,
} from "../wire/index.ts";
import { curlCommand } from "./curl.ts";

/** What is stored of an attempt, its event and the revision that it used. */
export interface AttemptFacts {
  attempt: {
    id: string;
    started_at: Date;
    outcome: OutcomeCode;
    http_status: number | null;
    reason: FailureReason | null;
  };
  deliveryId: string;
  event: WireEvent;
  mayShowData: boolean;
  /** Null if it may not be shown. */
  origin: string | null;
  path: string;
  format: FormatName;
  options: FormatOptions;
  /** Null if they are no longer known. */
  ownHeaderNames: string[] | null;
  auth: "basic" | "oauth2" | undefined;
  hasTls: boolean;
  /** The event's, if the revision sends it on. */
  traceparent: string | null;
}

const mask = "********";
// No real secret is opened. The format's own signer names the headers, and what it signs is thrown away.
const standInSecret = secretFromBytes(new Uint8Array(24));
const beforeAnyRequest: (FailureReason | null)[] = ["dns", "blocked", "connect", "credential"];

export function rebuildRequest(facts: AttemptFacts): SentRequest {
  const { event, format, options, origin, path, mayShowData } = facts;
  const sent = wasSent(facts.attempt);
  const url = (origin ?? `https://${mask}`) + path;
  const headers = headersOf(facts);
  const body = mayShowData ? wireFormats[format].render(event, options) : null;
  const curl = body === null ? null : curlCommand({ url, headers, body });
  return { sent, method: "POST", url, headers, body, curl, notes: notesOn(facts, sent) };
}

function wasSent({ outcome, http_status, reason }: AttemptFacts["attempt"]): SentRequest["sent"] {
  if (http_status !== null) return "yes";
  return outcome === "AUTHORITY_REVOKED" || beforeAnyRequest.includes(reason) ? "no" : "unknown";
}

function headersOf(facts: AttemptFacts): SentHeader[] {
  const { attempt, deliveryId, event, format, options, auth, traceparent } = facts;
  const own = Object.fromEntries((facts.ownHeaderNames ?? []).map((name) => [name, mask]));
  const sign = withOwnHeaders(wireFormats[format].signer([standInSecret], options), own);
  const nowSeconds = Math.floor(attempt.started_at.getTime() / 1000);
  const flat = sign({ event, deliveryId, attemptId: attempt.id, nowSeconds }, new Uint8Array());
  if (traceparent) flat.push("traceparent", traceparent);
  if (auth) flat.push("Authorization", auth === "basic" ? "Basic " : "Bearer ");

  return flat.flatMap((name, index): SentHeader[] => {
    if (index % 2 === 1) return [];
    const value = flat[index + 1] ?? "";
    if (value === mask || isSecretHeader(name)) {
      const [scheme = ""] = /^(Basic|Bearer) /.exec(value) ?? [];
      return [{ name, value: scheme + mask, accuracy: "masked" }];
    }
    const isOfTheMoment = name === "traceparent" || /-timestamp$/i.test(name);
    return [{ name, value, accuracy: isOfTheMoment ? "approximate" : "exact" }];
  });
}

function notesOn(facts: AttemptFacts, sent: SentRequest["sent"]): string[] {
  return [
    sent === "no" && "Nothing was sent. This is the request that the attempt would have made.",
    sent === "unknown" && "No response came, so the request may not have reached the receiver.",
    "Secrets and signatures are masked, so a receiver that checks them will refuse a copy.",
    wireFormats[facts.format].signsTimestamp &&
      "The timestamp is the attempt's start. The one sent may have been a few seconds later.",
    facts.traceparent &&
      "The traceparent is the event's. If tracing was on, it named the attempt's span instead.",
    facts.ownHeaderNames === null &&
      "The subscription's own headers at that time are not known, and are left out.",
    facts.hasTls && "The subscription's client certificate or certificate authority is not shown.",
    facts.origin === null &&
      "The origin is masked, because reading a reviewed connection needs connection.manage.",
    !facts.mayShowData && "The body is left out, because you may not read this event.",
  ].filter((note) => typeof note === "string");
}
