import type { BulkOptions, BulkResult, WeaveClient } from "@weave-outbox/sdk";
import { type ReactNode, useId, useState } from "react";
import { useChange, useRead } from "../session/requests.ts";
import { DialogForm } from "../ui/dialog-form.tsx";
import type { Values } from "../ui/form.tsx";
import { counted, formatCount } from "../ui/format.ts";
import { announce } from "../ui/notices.tsx";
import { Callout, Failure } from "../ui/states.tsx";

/** One bulk request, which is made first to count and then to act. */
export type BulkStep = (
  weave: WeaveClient,
  mode: { dry_run: true } | { as_of: string },
  options?: BulkOptions,
) => Promise<BulkResult>;

interface Props {
  verb: keyof typeof pastTense;
  /** Whatever changes the count. */
  terms: unknown;
  steps: BulkStep[];
  /** Why the terms cannot be counted, if they cannot. */
  fault?: string;
  children: ReactNode;
}

const pastTense = { Send: "Queued", Replay: "Queued", Close: "Closed", Erase: "Erased" };

const skipReasons: Record<string, string> = {
  binding_revoked: "their binding was revoked; replay them instead",
  authority_revoked: "the subscription's owner no longer has the roles needed to send them",
  blocked: "an earlier delivery with the same ordering key must go first",
  subscription_disabled: "their subscription is disabled; enable it first",
  changed_since: "they changed while this was counting",
  already_queued: "they are queued already",
  already_delivered: "they were delivered already",
};

const totalOf = (results: BulkResult[]): number => results.reduce((sum, { processed }) => sum + processed, 0);

/** Counts with a dry run, and only then offers to act on what it counted. */
export function BulkForm({ verb, terms, steps, fault, children }: Props): ReactNode {
  const things = (count: number): string =>
    verb === "Erase" ? counted(count, "event", "events") : counted(count, "delivery", "deliveries");
  const [progress, setProgress] = useState(0);
  const change = useChange(async (weave, _values: Values) => {
    let done = 0;
    for (const [index, step] of steps.entries()) {
      const count = counts?.[index];
      if (!count?.processed) continue;
      const onProgress = ({ processed }: BulkResult): void => setProgress(done + processed);
      done += (await step(weave, { as_of: count.as_of }, { onProgress })).processed;
    }
    const rest = done < total ? ` The other ${formatCount(total - done)} had changed since the count.` : "";
    announce(`${pastTense[verb]} ${things(done)}.${rest}`);
  });
  // Keyed by this opening of the dialog, so that an earlier count is never shown.
  const { data: counts, error } = useRead(
    ["count", useId(), terms],
    (weave) => Promise.all(steps.map((step) => step(weave, { dry_run: true }))),
    { everyMs: false, enabled: !change.isRunning && !fault },
  );
  const total: number = fault || error ? 0 : totalOf(counts ?? []);

  function status(): ReactNode {
    if (fault) {
      return (
        <Callout tone="warn" alert>
          {fault}
        </Callout>
      );
    }
    if (error) return <Failure error={error} />;
    return (
      <div className="well stack" role="status">
        <strong>{counts ? `This applies to ${things(total)}.` : "Counting…"}</strong>
        <LeftOut counts={counts ?? []} />
        {change.isRunning && (
          <>
            <progress aria-label="Progress" value={progress} max={total} />
            <p className="muted">{formatCount(progress)} done. It carries on while this tab stays open.</p>
          </>
        )}
      </div>
    );
  }
  return (
    <DialogForm
      change={change}
      submit={total ? `${verb} ${things(total)}` : verb}
      disabled={total === 0}
      dangerous={verb === "Close" || verb === "Erase"}
      status={status()}
    >
      {children}
    </DialogForm>
  );
}

function LeftOut({ counts }: { counts: BulkResult[] }): ReactNode {
  const byReason = new Map<string, number>();
  for (const [reason, count] of counts.flatMap(({ skipped }) => Object.entries(skipped)))
    byReason.set(reason, (byReason.get(reason) ?? 0) + count);
  return [...byReason].map(([reason, count]) => (
    <p key={reason} className="muted">
      {formatCount(count)} left out: {skipReasons[reason] ?? reason.replaceAll("_", " ")}.
    </p>
  ));
}
