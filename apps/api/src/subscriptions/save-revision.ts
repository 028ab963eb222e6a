import { defaultRetryPolicy, found, type ParsedInputOf, Problem } from "@weave-outbox/core";
import type { FormatName } from "@weave-outbox/core/wire";
import {
  addRevision,
  countOtherActive,
  createDestination,
  destinationOf,
  type EnvironmentScope,
  hastenSuperseded,
  type RevisionTerms,
  resourceNamesOf,
  revisionsNamed,
  revokeUrlBindings,
  type Subscription,
  setPaused,
  type TakeFanOutLock,
  type Transaction,
} from "@weave-outbox/store";
import type { Call } from "../call.ts";
import { requireCustomersSave } from "../portal/confinement.ts";
import { requireReadAuthority } from "./revision-access.ts";

/** A save in progress, under its project's fan-out lock. */
export interface Save {
  call: Call;
  tx: Transaction;
  scope: EnvironmentScope;
  destinationId: string;
  /** Oldest first. */
  earlier: Subscription[];
  /** Whether the customer will manage it through portal links. */
  portal: boolean;
}

export type Options = Omit<RevisionTerms, "connection_id" | "principal_id" | "signing_slot" | "url" | "path">;

export async function beginSave(
  call: Call,
  tx: Transaction,
  lock: TakeFanOutLock,
  scope: EnvironmentScope,
  name: string,
): Promise<Save> {
  await lock(scope.projectId);
  const newId = await createDestination(tx, scope, name);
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
    destinationId: found(newId ?? current?.destination_id, "subscription"),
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

export async function finishSave(save: Save, terms: RevisionTerms): Promise<Subscription> {
  const { call, tx, scope, destinationId, earlier, portal } = save;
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
  if (!current?.active && (await countOtherActive(tx, scope, destinationId)) >= limit) {
    throw new Problem(
      "WV-SUBSCRIPTION-LIMIT",
      `This project has ${limit} active subscriptions, its limit. Disable one first.`,
    );
  }
  let pause_reason = current?.pause_reason ?? null;
  if (current && leavesUrl(save, terms.url)) {
    await revokeUrlBindings(tx, scope, destinationId, true);
    if (pause_reason === "gone") {
      await setPaused(tx, destinationOf(current), false);
      pause_reason = null;
    }
  }
  const revision = (current?.revision ?? 0) + 1;
  const saved = await addRevision(tx, scope, {
    ...terms,
    destination_id: destinationId,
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
export async function afterSave({ services }: Call, saved: Subscription): Promise<void> {
  if (saved.revision === 1) return;
  await hastenSuperseded(services.db, destinationOf(saved)).catch(() => {});
  services.wake();
}
