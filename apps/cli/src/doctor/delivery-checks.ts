import type { VitalSigns } from "@weave-outbox/store";
import { type Finding, fail, ok, orOk, warn } from "./finding.ts";

const stuckAfterSeconds = 300;
const longTransactionSeconds = 60;

export function checkDispatchers({ dispatchersAlive }: VitalSigns): Finding {
  return dispatchersAlive > 0
    ? ok("dispatchers", `${dispatchersAlive} alive`)
    : fail(
        "dispatchers",
        "No dispatcher is running, so nothing is sent",
        "Start `weave dispatcher`, or `weave serve` without WEAVE_SCHEDULER_ENABLED=false. If one is running, read its log.",
      );
}

export function checkBacklog(signs: VitalSigns): Finding[] {
  const { backlog, oldestDueSeconds, dispatchPaused, openIncidents, subscriptions } = signs;
  const check = "backlog";
  const openSeconds = Math.max(0, ...Object.values(signs.openTransactions).map((seconds) => seconds ?? 0));
  const health = "`weave subscriptions health --all-projects`";
  return orOk(
    [
      oldestDueSeconds > stuckAfterSeconds &&
        fail(
          check,
          `${backlog} unfinished, and one has been ready to send for ${Math.round(oldestDueSeconds)} s`,
          signs.dispatchersAlive === 0
            ? "Start a dispatcher."
            : `Look for a slow receiver with ${health}. If weave_send_slots_in_use is at its limit, add a dispatcher.`,
        ),
      dispatchPaused &&
        warn(check, `All sending is paused, with ${backlog} unfinished`, "Run `weave dispatch resume`."),
      subscriptions.failing + subscriptions.paused > 0 &&
        warn(
          check,
          `Subscriptions: ${subscriptions.failing} failing, ${subscriptions.paused} paused`,
          `Find them with ${health}.`,
        ),
      openIncidents > 0 &&
        warn(
          check,
          `Open incidents: ${openIncidents}`,
          "Fix their cause and run `weave deliveries retry-all`, or `close-all`.",
        ),
      openSeconds > longTransactionSeconds &&
        warn(
          check,
          `An open transaction has held vacuum back for ${Math.round(openSeconds)} s, which slows the queue`,
          "Find it in pg_stat_activity, and end it.",
        ),
    ],
    check,
    `${backlog} unfinished, and none is stuck`,
  );
}
