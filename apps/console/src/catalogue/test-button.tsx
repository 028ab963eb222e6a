import { isOffered } from "@weave-outbox/core/authority";
import type { ReactNode } from "react";
import { useChange } from "../session/requests.ts";
import { type Subscription, useSession } from "../session/session.ts";
import { ActionButton } from "../ui/buttons.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { DialogForm } from "../ui/dialog-form.tsx";
import { Select, type Values } from "../ui/form.tsx";
import { useCatalogue } from "./catalogue.ts";

const label = "Send test event";

/** Asks which example to send, if any of the subscription's types has one. */
export function TestButton({
  subscription: { name, event_types },
}: {
  subscription: Subscription;
}): ReactNode {
  const { mayExport } = useSession();
  const { data = [], isFetched } = useCatalogue();
  const types = data.flatMap((type) =>
    type.has_example && isOffered(event_types, type.name) ? type.name : [],
  );
  if (!isFetched) return null;
  if (types.length === 0 || !mayExport(types)) {
    return (
      <ActionButton
        label={label}
        act={(weave) => weave.testSubscription(name)}
        done="A weave.test event is queued."
      />
    );
  }
  return (
    <DialogButton label={label} title="Send a test event">
      <TestForm name={name} types={types} />
    </DialogButton>
  );
}

function TestForm({ name, types }: { name: string; types: string[] }): ReactNode {
  const send = useChange((weave, { event_type }: Values) =>
    weave.testSubscription(name, { event_type: event_type || undefined }),
  );
  return (
    <DialogForm change={send} submit="Send" done="The test event is queued.">
      <Select
        label="Event type"
        name="event_type"
        hint="An example looks like a real event of its type, so your receiver may act on it. It goes to this subscription alone."
        options={[...types.map((type): [string, string] => [type, type]), ["", "weave.test (no example)"]]}
      />
    </DialogForm>
  );
}
