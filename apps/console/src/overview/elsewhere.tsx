import type { ReactNode } from "react";
import { Link } from "wouter";
import { failingStates, warningStates } from "../home/trouble.tsx";
import { useRead } from "../session/requests.ts";
import { useSession } from "../session/session.ts";
import { Callout, Failure } from "../ui/states.tsx";

interface Elsewhere {
  /** It is known that nothing which the person may see needs attention. */
  isClear: boolean;
  hasTrouble: boolean;
  error: Error | null;
}

export function useTroubleElsewhere(): Elsewhere {
  const { reach, environment_id } = useSession();
  const { data, error } = useRead(
    ["trouble elsewhere"],
    (weave) => weave.listTenantSubscriptionHealth({ state: [...failingStates, ...warningStates], limit: 10 }),
    { everyMs: 5_000, enabled: reach !== "environment" },
  );
  return {
    isClear: reach === "environment" || (data?.items.length === 0 && !error),
    hasTrouble: data?.items.some((one) => one.environment_id !== environment_id) ?? false,
    error,
  };
}

export function TroubleElsewhere({ hasTrouble, error }: Elsewhere): ReactNode {
  if (error) return <Failure error={error} title="Other customers could not be checked" />;
  return (
    hasTrouble && (
      <Callout tone="warn">
        Subscriptions outside this environment need attention. <Link href="/home">See all customers</Link>
      </Callout>
    )
  );
}
