// How the upgrade is meant to change what release 0.1.0 returned. CHANGELOG.md tells users of each.
import { expect } from "vitest";

/** By URL, with the current revision's binding revoked by hand. A pause now holds their events back. */
export const newlyPaused = ["revoked", "revoked-later"];

/** Queued deliveries that 0.1.0 would have parked, or sent as well as their replay. */
const newlyParked = {
  "<revoked#1>": { code: "AUTHORITY_REVOKED" },
  "<revoked-earlier#1>": { code: "AUTHORITY_REVOKED" },
  "<revoked-later#2>": { code: "AUTHORITY_REVOKED" },
  "<saved-again#1>": { code: "AUTHORITY_REVOKED" },
  "<disabled#1>": { code: "SUBSCRIPTION_DISABLED" },
  "<replay-while-queued#1>": { code: "AUTHORITY_REVOKED", closed_at: expect.any(String) },
  "<replay-on-replaced-url#1>": { code: "AUTHORITY_REVOKED", closed_at: expect.any(String) },
};

/** Their deliveries show the attempt limit of the current revision, which is the one that they would use. */
const newRetryPolicy = ["<parked-on-old-url#1>", "<replayed-incident#1>"];

const madeForUrl = (id) => /^<connection .*#/.test(id);

/** Each returns the fields to change, or false to drop the record. An undefined field is not compared. */
const changes = {
  subscriptions: ({ name, url }) => ({
    ...(url && { binding_id: null, connection_revision_id: null }),
    ...(newlyPaused.includes(name) && { paused: true }),
  }),
  "connection-source-bindings": (binding) => !Object.values(binding).some(madeForUrl) && {},
  grants: ({ resources }) => ({ resources: resources.map((id) => id.replace(/^<connection (.*#)/, "<$1")) }),
  deliveries: ({ subscription_id, subscription_name, status }) => ({
    // A retry that is ready gives the time of asking.
    ...(status === "retry" && /-queued|-twice/.test(subscription_name) && { next_attempt_at: undefined }),
    ...(subscription_name === "resend-failed" && { status: "delivered" }),
    ...(newRetryPolicy.includes(subscription_id) && { attempt_limit: null }),
    ...(newlyParked[subscription_id] && {
      status: "incident",
      next_attempt_at: null,
      ...newlyParked[subscription_id],
    }),
  }),
  "subscription-health": ({ name }) => ({
    oldest_age_seconds: undefined,
    ...(name === "resend-failed" && { open_incidents: 0, state: "healthy" }),
    ...(newlyPaused.includes(name) && { pause_reason: "operator" }),
    ...((name === "operations" || Object.keys(newlyParked).some((id) => id.startsWith(`<${name}#`))) && {
      state: undefined,
      backlog: undefined,
      open_incidents: undefined,
    }),
  }),
};

/** A recorded response as it should be now, and how many records the upgrade has added to it. */
export function expectedNow(response) {
  const kind = response.path.split("/").at(-1);
  const records = response.records.flatMap((record) => {
    const change = changes[kind]?.(record) ?? {};
    if (!change) return [];
    return Object.fromEntries(
      Object.entries({ ...record, ...change }).filter(([, value]) => value !== undefined),
    );
  });
  // Each new pause is announced by an operational event.
  const announces = response.as === "admin" && /<env 1>\/(events|deliveries)$/.test(response.path);
  return { ...response, records, added: announces ? newlyPaused.length : 0 };
}
