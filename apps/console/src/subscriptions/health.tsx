import type { UseQueryResult } from "@tanstack/react-query";
import type { OutputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { explain } from "../deliveries/explanations.ts";
import { everyItem, useRead } from "../session/requests.ts";
import { counted } from "../ui/format.ts";
import { Badge, type Tone } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

export type Health = OutputOf<"readSubscriptionHealth">;

const states: Record<Health["state"], [Tone, string]> = {
  healthy: ["good", "Healthy"],
  degraded: ["warn", "Degraded"],
  failing: ["bad", "Failing"],
  blocked: ["bad", "Blocked"],
  paused: ["warn", "Paused"],
  disabled: ["neutral", "Disabled"],
};

export function useHealth(): UseQueryResult<Health[]> {
  return useRead(["health"], (weave) => everyItem(weave.listSubscriptionHealth({ limit: 100 })), {
    everyMs: 5_000,
  });
}

export function useHealthOf(name: string, enabled = true): UseQueryResult<Health> {
  return useRead(["health", name], (weave) => weave.readSubscriptionHealth(name), { enabled });
}

export function HealthBadge({ health }: { health: Health }): ReactNode {
  if (health.state === "healthy" && !health.last_attempt_at)
    return <Badge tone="neutral">Not tried yet</Badge>;
  const [tone, text] = states[health.state];
  return <Badge tone={tone}>{text}</Badge>;
}

function causeOf({ last_failure }: Health): string | null {
  return last_failure && `${explain(last_failure).title}.`;
}

/** Why a subscription needs attention, if it does. */
export function concernOf(health: Health): ReactNode {
  const { state, pause_reason, failing_since, blocked_keys, open_incidents } = health;
  const withCause = (concern: string): string => [concern, causeOf(health)].filter(Boolean).join(" ");
  if (pause_reason === "dispatch") return "All sending is paused. Deliveries wait until it is resumed.";
  if (state === "paused") {
    return pause_reason === "gone"
      ? "The receiver returned 410 Gone. Give it a new URL, or resume it."
      : "Deliveries wait until it is resumed.";
  }
  if (state === "failing" && failing_since)
    return (
      <>
        Began failing <Time at={failing_since} />. {causeOf(health)}
      </>
    );
  if (state === "blocked") return withCause(`Incidents hold up ${counted(blocked_keys, "ordering key")}.`);
  if (open_incidents > 0)
    return withCause(`${counted(open_incidents, "delivery", "deliveries")} did not get through.`);
  return state === "degraded" ? withCause("Every recent attempt has failed.") : null;
}
