import { defaultRetryPolicy, found, type ParsedInputOf, Problem } from "@weave-outbox/core";
import type { FormatName } from "@weave-outbox/core/wire";
import {
  addRevision,
  countOtherActive,
  createSubscription,
  type EnvironmentScope,
  hastenBacklog,
  lockSubscriptionsOf,
  type Revision,
  type RevisionTerms,
  resourceNamesOf,
  revisionsNamed,
  setPaused,
  subscriptionOf,
  type Transaction,
} from "@weave-outbox/store";
import type { Call } from "../call.ts";
import { requireCustomersSave } from "../portal/confinement.ts";
import { requireReadAuthority } from "./revision-access.ts";

/** A save in progress, under its project's lock on saves. */
export interface Save {
  call: Call;
  tx: Transaction;
  scope: EnvironmentScope;
  subscriptionId: string;
  /** Oldest first. */
  earlier: Revision[];
  /** Whether the customer will manage it through portal links. */
  portal: boolean;
}

export type Options = Omit<
  RevisionTerms,
  "kind" | "connection_id" | "principal_id" | "signing_slot" | "url" | "path"
>;

export async function beginSave(
  call: Call,
  tx: Transaction,
  scope: EnvironmentScope,
  name: string,
): Promise<Save> {
  await lockSubscriptionsOf(tx, scope.projectId);
  const newId = await createSubscription(tx, scope, name);
  const earlier = newId ? [] : await revisionsNamed(tx, scope, name);
  if (call.caller.portalLink) requireCustomersSave(call, earlier);
  const current = earlier.at(-1);
  if (current) call.require("subscription.manage", resourceNamesOf(current), scope);
  return {
    call,
    tx,
    scope,
    earlier,
    portal: Boolean(call.caller.portalLink),
    subscriptionId: found(newId ?? current?.subscription_id, "subscription"),
  };
}

/** A request's options, with the defaults of its form. */
export function optionsOf(
  request: ParsedInputOf<"saveSubscription">,
  defaultFormat: FormatName,
  defaultStatuses: number[] | null,
): Options {
  const { name, event_types, format = defaultFormat, envelope = true, header_prefix = "webhook" } = request;
  if (format !== "standard" && (!envelope || header_prefix !== "webhook")) {
    throw new Problem(
      "WV-VALIDATION",
      "envelope and header_prefix apply only to format standard.",
      envelope ? "/header_prefix" : "/envelope",
    );
  }
  return {
    name,
    event_types,
    format,
    envelope,
    header_prefix,
    statuses: request.statuses ?? defaultStatuses,
    retry: request.retry ?? defaultRetryPolicy(format),
    timeout_seconds: request.timeout_seconds ?? null,
    rate_limit_per_second: request.rate_limit_per_second ?? null,
    ordered: request.ordered ?? false,
  };
}

/** Whether deliveries to the last URL must move to the new revision. */
function leavesUrl({ earlier }: Save, url: string | null): boolean {
  const last = earlier.at(-1)?.url ?? null;
  return last !== null && last !== url;
}

export async function finishSave(save: Save, terms: RevisionTerms): Promise<Revision> {
  const { call, tx, scope, subscriptionId, earlier, portal } = save;
  const current = earlier.at(-1);
  // Earlier revisions' events can be moved or replayed to this one, so it exports them too.
  if (current && (terms.url !== null || leavesUrl(save, terms.url))) {
    requireReadAuthority(
      call,
      current,
      earlier.flatMap(({ event_types }) => event_types),
    );
  }
  const limit = call.services.settings.maxActiveSubscriptions;
  if (!current?.active && (await countOtherActive(tx, scope, subscriptionId)) >= limit) {
    throw new Problem(
      "WV-SUBSCRIPTION-LIMIT",
      `This project has ${limit} active subscriptions, its limit. Disable one first.`,
    );
  }
  let pause_reason = current?.pause_reason ?? null;
  if (current && leavesUrl(save, terms.url)) {
    if (pause_reason === "gone") {
      await setPaused(tx, subscriptionOf(current), false);
      pause_reason = null;
    }
  }
  const revision = (current?.revision ?? 0) + 1;
  const saved = await addRevision(tx, scope, {
    ...terms,
    subscription_id: subscriptionId,
    revision,
    portal,
  });
  await call.audit(
    tx,
    "subscription.save",
    saved.id,
    { name: saved.name, revision, ...(portal && { portal }) },
    scope,
  );
  return { ...saved, pause_reason };
}

/** Earlier revisions' deliveries may now have somewhere to go. They would also get there when their waits end. */
export async function afterSave({ services }: Call, saved: Revision): Promise<void> {
  if (saved.revision === 1) return;
  await hastenBacklog(services.db, subscriptionOf(saved)).catch(() => {});
  services.wake();
}
