import type { BulkOptions, BulkResult, WeaveClient } from "@weave-outbox/sdk";
import { type ReactNode, useId, useState } from "react";
import { useChange, useRead } from "../session/requests.ts";
import { DialogForm } from "../ui/dialog.tsx";
import type { Values } from "../ui/form.tsx";
import { counted, formatCount } from "../ui/format.ts";
import { announce } from "../ui/notices.tsx";
import { Failure } from "../ui/states.tsx";

interface Props {
  verb: "Retry" | "Try" | "Replay" | "Close";
  /** Whatever changes the count. */
  terms: unknown;
  run(weave: WeaveClient, dryRun: boolean, options?: BulkOptions): Promise<BulkResult>;
  children: ReactNode;
}

const pastTense = { Retry: "Queued", Try: "Queued", Replay: "Queued", Close: "Closed" };

const skipReasons: Record<string, string> = {
  binding_revoked: "their URL was replaced or disabled, or their binding revoked; replay them instead",
  authority_revoked: "the subscription's owner has lost the authority to send them",
  blocked: "an earlier delivery with the same ordering key must go first",
  already_queued: "they are queued already",
  already_delivered: "the current revision has delivered them",
};

const deliveries = (count: number): string => counted(count, "delivery", "deliveries");

/** Counts with a dry run, and only then offers the real one, with its progress. */
export function BulkForm({ verb, terms, run, children }: Props): ReactNode {
  const [processed, setProcessed] = useState(0);
  const change = useChange(async (weave, _values: Values) => {
    const result = await run(weave, false, { onProgress: (totals) => setProcessed(totals.processed) });
    announce(`${pastTense[verb]} ${deliveries(result.processed)}.`);
  });
  // Keyed by this opening of the dialog, so that an earlier count is never shown.
  const { data: preview, error } = useRead(["count", useId(), terms], (weave) => run(weave, true), {
    everyMs: false,
    enabled: !change.isPending && !change.isSuccess,
  });
  const total = preview?.processed ?? 0;
  return (
    <DialogForm
      change={change}
      submit={total ? `${verb} ${deliveries(total)}` : verb}
      disabled={total === 0}
      dangerous={verb === "Close"}
    >
      {children}
      {error ? (
        <Failure error={error} />
      ) : (
        <div className="well stack" role="status">
          <strong>{preview ? `This applies to ${deliveries(total)}.` : "Counting…"}</strong>
          {Object.entries(preview?.skipped ?? {}).map(([reason, count]) => (
            <p key={reason} className="muted">
              {formatCount(count)} left out: {skipReasons[reason] ?? reason}.
            </p>
          ))}
          {change.isPending && (
            <>
              <progress aria-label="Progress" value={processed} max={total} />
              <p className="muted">{formatCount(processed)} done. It carries on while this tab stays open.</p>
            </>
          )}
        </div>
      )}
    </DialogForm>
  );
}
