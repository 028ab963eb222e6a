import { type ParsedInputOf, subscriptionRequest } from "@weave-outbox/core";
import type { Revision } from "@weave-outbox/store";
import type { Call } from "../call.ts";
import { validate } from "../http/input.ts";
import { heldHeaders } from "./held-secrets.ts";
import type { SaveRequest } from "./plan-save.ts";

type Edit = ParsedInputOf<"updateSubscription">;

/** The request that would save the current revision again, with an edit laid over it. A null resets its field. */
export function mergeEdit(call: Call, current: Revision, edit: Edit): SaveRequest {
  const { headers, metadata, retry, description, signing, auth, tls, ...replaced } = edit;
  const { name, event_types, statuses, format, envelope, header_prefix, ordered } = current;
  const { timeout_seconds, rate_limit_per_second, disable_after_days, send_traceparent } = current;
  const byUrl = edit.url !== undefined || (current.kind === "url" && !edit.connection_revision_id);
  const merged = {
    ...{
      name,
      event_types,
      filter: current.filter,
      statuses,
      format,
      ordered,
      timeout_seconds,
      rate_limit_per_second,
      disable_after_days,
      send_traceparent,
    },
    ...(format === "standard" && (edit.format ?? format) === "standard" && { envelope, header_prefix }),
    ...(byUrl ? { url: current.url, keep_responses: current.keep_responses } : connectionOf(current)),
    ...replaced,
    retry: mergeRetry(current.retry, retry),
    ...(description !== undefined && { description: description ?? "" }),
    ...(metadata !== undefined && { metadata: mergeKeys(current.metadata, metadata, String) }),
    ...(headers !== undefined && {
      headers: mergeKeys(heldHeaders(call, current), headers, (key) => key.toLowerCase()),
    }),
  };
  // A save keeps these when it leaves them out, so their nulls must reach it.
  const credentials = {
    ...(signing !== undefined && { signing: signing ?? "hmac" }),
    ...(auth !== undefined && { auth: auth && mergeAuth(current.auth, auth) }),
    ...(tls !== undefined && { tls }),
    ...(edit.portal === null && byUrl && { portal: false }),
  };
  return validate(subscriptionRequest, { ...withoutNulls(merged), ...credentials });
}

function withoutNulls(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
}

function mergeAuth(current: Revision["auth"], given: NonNullable<Edit["auth"]>): object {
  const keepsType = given.type === undefined || given.type === current?.type;
  return withoutNulls({ ...(keepsType && current), ...given });
}

function connectionOf({ kind, connection_id, signing_slot, path }: Revision): object {
  return kind === "reviewed" ? { connection_revision_id: connection_id, signing_slot, path } : {};
}

function mergeRetry(current: Revision["retry"], given: Edit["retry"]): Edit["retry"] {
  if (given === null) return null;
  if (given === undefined || Object.keys(given).length === 0) return current;
  return given.delays_seconds || "delays_seconds" in current ? given : { ...current, ...given };
}

function mergeKeys(
  current: Record<string, string>,
  given: Record<string, string | null> | null,
  identityOf: (key: string) => string,
): Record<string, string | null> {
  if (given === null) return {};
  const replaced = new Set(Object.keys(given).map(identityOf));
  return Object.fromEntries([
    ...Object.entries(current).filter(([key]) => !replaced.has(identityOf(key))),
    ...Object.entries(given).filter(([, value]) => value !== null),
  ]);
}
