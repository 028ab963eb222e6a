import type { ReactNode } from "react";
import { explain } from "../deliveries/explanations.ts";
import { everyItem, useRead } from "../session/requests.ts";

/** A sentence on why the subscription's newest unfinished delivery failed. Nothing, to a token that cannot read it. */
export function LastFailure({ subscription }: { subscription: string }): ReactNode {
  const { data: attempt } = useRead(
    ["last failure", subscription],
    async (weave) => {
      const newest = async (status: "retry" | "incident"): Promise<string | undefined> =>
        (await weave.listDeliveries({ subscription, status, limit: 1 })).items[0]?.id;
      const id = (await newest("retry")) ?? (await newest("incident"));
      return (id && (await everyItem(weave.deliveryAttempts(id, { limit: 100 }))).at(-1)) || null;
    },
    { everyMs: 15_000 },
  );
  return attempt && `${explain({ ...attempt, code: attempt.outcome }).title}.`;
}
