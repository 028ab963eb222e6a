import { Problem } from "@weave-outbox/core";
import {
  authorityOf,
  countEnabled,
  deleteSubscription,
  type EnvironmentScope,
  findConnection,
  type Revision,
  setEnabled,
  setPaused,
  subscriptionOf,
  type Transaction,
  takeFanOutLock,
} from "@weave-outbox/store";
import type { Call, Handlers } from "../call.ts";
import {
  changing,
  currentInPath,
  requireReadAuthority,
  requireRoomForOneMore,
  revisionInPath,
} from "./revision-access.ts";
import { type ShownSubscription, shownAfresh, shownSubscription } from "./shown.ts";
import { afterChange } from "./write-plans.ts";

async function switchPause(call: Call<EnvironmentScope>, paused: boolean): Promise<ShownSubscription> {
  const shown = await call.transact(async (tx) => {
    const current = await currentInPath(call, tx, "subscription.manage");
    await setPaused(tx, subscriptionOf(current), paused);
    await call.audit(tx, paused ? "subscription.pause" : "subscription.resume", current.id, {
      name: current.name,
    });
    return shownAfresh(call, tx, current.id);
  });
  call.services.wake();
  return shown;
}

/** Enabling starts an export again, so it takes the authority that a save of the same revision would. */
async function requireAuthorityToEnable(
  call: Call<EnvironmentScope>,
  tx: Transaction,
  current: Revision,
): Promise<void> {
  requireReadAuthority(call, current, current.event_types);
  const connection = current.connection_id && (await findConnection(tx, call.scope, current.connection_id));
  if (!connection) return;
  call.require("connection.bind", [connection.id, connection.name]);
  if ((await authorityOf(tx, current.tenant_id, current.id))?.permission === "intact") return;
  throw new Problem(
    "WV-CONNECTION",
    "Its binding was revoked, which enabling cannot undo. Save it again instead.",
  );
}

async function stopMatching(
  call: Call,
  tx: Transaction,
  current: Revision,
  action: "disable" | "delete",
): Promise<void> {
  if (current.kind === "reviewed") await takeFanOutLock(tx, current.project_id);
  const key = subscriptionOf(current);
  await (action === "delete" ? deleteSubscription(tx, key) : setEnabled(tx, key, false));
  await call.audit(tx, `subscription.${action}`, current.id, { name: current.name });
}

export const lifecycleHandlers = {
  pauseSubscription: (call) => switchPause(call, true),
  resumeSubscription: (call) => switchPause(call, false),

  async enableSubscription(call) {
    const shown = await changing(call, async (tx, current) => {
      if (current.enabled) return shownSubscription(call, current);
      const { tenant_id, project_id } = current;
      await requireAuthorityToEnable(call, tx, current);
      requireRoomForOneMore(call, (await countEnabled(tx, tenant_id, [project_id])).get(project_id));
      await setEnabled(tx, subscriptionOf(current), true);
      await setPaused(tx, subscriptionOf(current), false);
      await call.audit(tx, "subscription.enable", current.id, { name: current.name });
      return shownAfresh(call, tx, current.id);
    });
    call.services.wake();
    return shown;
  },

  async disableSubscription(call) {
    const { current, shown } = await changing(call, async (tx, current) => {
      const named = await revisionInPath(call, tx, "subscription.manage");
      // On a reviewed connection it is the revision that is disabled, and an earlier one matches nothing already.
      const isMeant = named.current || (named.kind === "url" && current.kind === "url");
      if (isMeant && current.enabled) await stopMatching(call, tx, current, "disable");
      return { current, shown: await shownAfresh(call, tx, named.id) };
    });
    await afterChange(call, [subscriptionOf(current)], "park");
    return shown;
  },

  async deleteSubscription(call) {
    const { current, shown } = await changing(call, async (tx, current) => {
      // Deleting revokes its bindings.
      const connection =
        current.connection_id && (await findConnection(tx, call.scope, current.connection_id));
      if (connection) call.require("connection.manage", [connection.id, connection.name]);
      await stopMatching(call, tx, current, "delete");
      return { current, shown: await shownAfresh(call, tx, current.id) };
    });
    await afterChange(call, [subscriptionOf(current)], "park", "close");
    return shown;
  },
} satisfies Partial<Handlers>;
