import {
  countEnabled,
  type EnvironmentScope,
  historiesOf,
  lockProjects,
  readTenantDefaults,
  reserveIds,
  retryingLocks,
  type Transaction,
} from "@weave-outbox/store";
import type { Call, Handlers } from "../call.ts";
import { Catalogue } from "../catalogue/catalogue.ts";
import { mergeEdit } from "./merge-edit.ts";
import { type Plan, requireTurnToSave, type Save, type SaveRequest } from "./plan-save.ts";
import { planOnConnection } from "./reviewed-form.ts";
import { changing, requireRoomForOneMore } from "./revision-access.ts";
import { shownAfresh, shownSubscription } from "./shown.ts";
import { planByUrl } from "./url-form.ts";
import { afterPlans, writePlans } from "./write-plans.ts";

/** Plans one save. The caller holds the project's lock. */
export async function planOne(
  call: Call,
  tx: Transaction,
  scope: EnvironmentScope,
  request: SaveRequest,
  { portal, enables }: Pick<Save, "portal" | "enables">,
): Promise<Plan> {
  const { tenantId, projectId, environmentId } = scope;
  const [history] = await historiesOf(tx, tenantId, [{ environmentId, name: request.name }]);
  const earlier = history?.earlier ?? [];
  const newId = await reserveIds(tx, 3);
  const subscriptionId = earlier[0]?.subscription_id ?? newId();
  const through = call.caller.portalLink ? "portal" : "api";
  const { settings: tenantDefaults } = await readTenantDefaults(tx, tenantId);
  const save: Save = {
    call,
    scope,
    subscriptionId,
    earlier,
    through,
    portal,
    enables,
    tenantDefaults,
    newId,
  };
  requireTurnToSave(save, request);
  (await Catalogue.seenBy(call, tx)).requireMatches(request.event_types, earlier.at(-1)?.event_types);
  const plan = await ("url" in request ? planByUrl(tx, save, request) : planOnConnection(tx, save, request));
  if (plan.enables)
    requireRoomForOneMore(call, (await countEnabled(tx, tenantId, [projectId])).get(projectId));
  return plan;
}

export const saveHandlers = {
  async saveSubscription(call) {
    const { scope, input, caller, services } = call;
    const { plan, saved } = await retryingLocks(services.db, scope.tenantId, async (tx) => {
      await lockProjects(tx, scope.tenantId, [scope.projectId]);
      const plan = await planOne(call, tx, scope, input, {
        portal: Boolean(caller.portalLink) || ("url" in input && input.portal === true),
        enables: true,
      });
      await writePlans(call, tx, [plan]);
      return { plan, saved: await shownAfresh(call, tx, plan.revision.id) };
    });
    await afterPlans(call, [plan]);
    return { ...saved, secret: plan.secret };
  },

  async updateSubscription(call) {
    const { plans, saved } = await changing(call, async (tx, current) => {
      const request = mergeEdit(call, current, call.input);
      const { portal = current.portal } = call.input;
      const plan = await planOne(call, tx, call.scope, request, { portal: portal === true, enables: false });
      if (plan.revision.changes.length === 0) return { plans: [], saved: shownSubscription(call, current) };
      await writePlans(call, tx, [plan]);
      const secret = plan.revision.changes.includes("secret") ? plan.secret : undefined;
      return { plans: [plan], saved: { ...(await shownAfresh(call, tx, plan.revision.id)), secret } };
    });
    await afterPlans(call, plans);
    return saved;
  },
} satisfies Partial<Handlers>;
