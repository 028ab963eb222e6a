import type { ReactNode } from "react";
import { revisionWord } from "../portal/place.ts";
import { useRead } from "../session/requests.ts";
import type { Subscription } from "../session/session.ts";
import { Card } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { readRevisions } from "./revisions.ts";
import { describeChange, editorOf, targetOf } from "./wording.ts";

export function HistoryCard({ name }: { name: string }): ReactNode {
  const revisions = useRead(["revisions", name], (weave) => readRevisions(weave, name), { everyMs: 15_000 });
  return (
    <Card title="History of edits">
      <Loaded read={revisions}>
        {(rows) => (
          <ol className="timeline">
            {rows.map((row, index) => (
              <li key={row.id} className={index === 0 ? "info" : "neutral"}>
                <strong>
                  {revisionWord} {row.revision}
                </strong>
                <small>
                  {editorOf(row)} · <Time at={row.created_at} />
                </small>
                {changesOf(row, rows[index + 1]).map((line) => (
                  <p key={line}>{line}</p>
                ))}
              </li>
            ))}
          </ol>
        )}
      </Loaded>
    </Card>
  );
}

function changesOf(revision: Subscription, before: Subscription | undefined): string[] {
  if (revision.revision === 1) return [`Created, sending to ${targetOf(revision)}`];
  if (revision.changes.length === 0) return ["Saved again"];
  return revision.changes.map((field) => describeChange(field, before, revision));
}
