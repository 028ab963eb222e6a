import { WeaveApiError } from "@weave-outbox/sdk";
import { type ReactNode, useRef } from "react";
import { useChange } from "../../session/requests.ts";
import { type Subscription, useSession } from "../../session/session.ts";
import { DialogForm } from "../../ui/dialog-form.tsx";
import type { Values } from "../../ui/form.tsx";
import { announce } from "../../ui/notices.tsx";
import { readRevisions } from "../revisions.ts";
import { describeChange, editorOf } from "../wording.ts";
import { readSections, Sections } from "./sections.tsx";

export function EditForm({ current }: { current: Subscription }): ReactNode {
  const { portal_link } = useSession();
  // The newest revision that the person has been shown, in the form or in the report of a conflict.
  const seen = useRef(current);
  const save = useChange(async (weave, values: Values) => {
    const edit = { ...readSections(values, current), if_revision: seen.current.revision };
    try {
      // By id, so that it cannot reach a new subscription that has taken the name.
      const { revision, enabled } = await weave.updateSubscription(current.id, edit);
      const result = revision === edit.if_revision ? "Nothing was changed." : "Saved.";
      announce(enabled ? result : `${result} It is still disabled.`);
    } catch (error) {
      if (!(error instanceof WeaveApiError && error.code === "WV-VERSION-CONFLICT")) throw error;
      const before = seen.current;
      const newer = (await readRevisions(weave, current.name)).filter(
        ({ revision }) => revision > before.revision,
      );
      seen.current = newer[0] ?? before;
      throw new Error(describeConflict(before, seen.current, newer));
    }
  });
  return (
    <DialogForm change={save} submit="Save">
      {current.portal && !portal_link && (
        <p className="muted">A customer manages this in their portal, and will see your edit.</p>
      )}
      <Sections current={current} />
    </DialogForm>
  );
}

function describeConflict(before: Subscription, now: Subscription, newer: Subscription[]): string {
  const fields = new Set(newer.flatMap(({ changes }) => changes));
  return [
    `Not saved: it was edited while this form was open (${[...new Set(newer.map(editorOf))].join("; ")}).`,
    ...[...fields].map((field) => describeChange(field, before, now)),
    "Save again to apply only the fields that you changed.",
  ].join("\n");
}
