import type { ReactNode } from "react";
import { useSession } from "../session/session.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Icon } from "../ui/icon.tsx";
import { CreateForm } from "./form/create-form.tsx";

export function NewSubscriptionButton(): ReactNode {
  const { maySome, portal_link } = useSession();
  if (!maySome("subscription.manage") || (portal_link === null && !maySome("event.read"))) return null;
  return (
    <DialogButton
      label={
        <>
          <Icon name="plus" />
          New subscription
        </>
      }
      title="New subscription"
      className="primary"
    >
      <CreateForm />
    </DialogButton>
  );
}
