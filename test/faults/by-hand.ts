import { decide } from "@weave-outbox/core";
import { claimDeliveries, Database, settleLeases, wakeTimers } from "@weave-outbox/store";
import { onTestFinished } from "vitest";
import { startInstallation } from "../harness/index.ts";

/** Nothing is ever sent there. */
export const nowhere = { url: "http://127.0.0.1:9" };

/** An installation with no dispatcher and one subscription, whose claims and settlements the test makes itself. */
export async function dispatchByHand(how, retry) {
  const weave = await startInstallation({ dispatcher: false });
  const db = new Database({ url: weave.db.url, role: "dispatcher" });
  onTestFinished(() => db.close().then(weave.stop));
  const saved = await weave[how](nowhere, { name: "orders", retry });
  const subscription = {
    tenantId: weave.tenant_id,
    environmentId: weave.environment_id,
    subscriptionId: saved.destination_id,
  };
  return {
    weave,
    db,
    /** For taking a safeguard out of the database. */
    owner: { query: async (text, values) => ({ rows: await weave.db.sql(text, values) }) },
    orders: (method, action = "", body?) =>
      weave.request(method, `${weave.E}/subscriptions/orders${action}`, body),

    /** Leases what is ready. As a dispatcher would, it hands back what a disabled subscription may not send. */
    async claim(wanted) {
      await wakeTimers(db, 1_000);
      const order = { subscription, wanted, after: null, byteCeiling: 1_000_000 };
      const { leases, revisions } = await claimDeliveries(db, [order], { leaseMs: 3_600_000, httpMs: 5_000 });
      if (revisions[0]?.authority.permission !== "disabled") return leases;
      await this.settle(leases.map((lease) => ({ lease, end: { kind: "disabled" } })));
      return [];
    },

    /** Returns how many were refused. */
    async settle(endings) {
      const settlements = endings.map((ending) => ({
        ...ending,
        subscription,
        transition: decide(ending.lease, saved.retry, ending.end, 0),
      }));
      return (await settleLeases(db, settlements)).size;
    },
  };
}
