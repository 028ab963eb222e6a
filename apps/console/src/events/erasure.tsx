import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { BulkForm, type BulkStep } from "../remedies/bulk-form.tsx";
import { useSession } from "../session/session.ts";
import { ConfirmButton } from "../ui/buttons.tsx";
import { DialogButton } from "../ui/dialog.tsx";

const consequences =
  "Deliveries and attempts go too, and what has not been sent never will be. This cannot be undone.";

export function EraseByTagButton({ tag, acrossTenant }: { tag: string; acrossTenant: boolean }): ReactNode {
  if (!useSession().may("environment.manage")) return null;
  const erase: BulkStep = (weave, mode, options) =>
    weave[acrossTenant ? "eraseTenantEvents" : "eraseEvents"]({ tag, ...mode }, options);
  return (
    <DialogButton label="Erase by tag" title="Erase events by tag">
      <BulkForm verb="Erase" terms={{ tag, acrossTenant }} steps={[erase]}>
        <p>
          This erases every event tagged <code>{tag}</code>{" "}
          {acrossTenant ? "of all customers" : "in this environment"}, whatever its type or time.{" "}
          {consequences}
        </p>
      </BulkForm>
    </DialogButton>
  );
}

export function EraseEventButton({ id }: { id: string }): ReactNode {
  const [, navigate] = useLocation();
  if (!useSession().may("environment.manage")) return null;
  return (
    <ConfirmButton
      label="Erase"
      title="Erase this event"
      done="Erased the event."
      act={(weave) => weave.eraseEvent(id).then(() => navigate("/events", { replace: true }))}
    >
      {consequences}
    </ConfirmButton>
  );
}
