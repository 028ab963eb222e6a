import { offersDataOf } from "@weave-outbox/core/authority";
import { isBuiltInEventType } from "@weave-outbox/core/built-in-events";
import { type ReactNode, useMemo, useState } from "react";
import { useRead } from "../session/requests.ts";
import { useSession } from "../session/session.ts";
import { CopyButton } from "../ui/copy.tsx";
import { Choice } from "../ui/form.tsx";
import { indented } from "../ui/indented.ts";
import { Card } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import type { Delivery } from "./delivery-table.tsx";

const maxIndentedLength = 100_000;

export function EventData({ delivery }: { delivery: Pick<Delivery, "event_id" | "event_type"> }): ReactNode {
  const { may, portal_link } = useSession();
  if (isBuiltInEventType(delivery.event_type)) {
    return (
      <Withheld>
        This event records a change to a run, a definition or an activation. Read that record for its details.
      </Withheld>
    );
  }
  if (!may("event.read", undefined, delivery.event_id)) {
    return <Withheld>This token may not read event data. That takes the viewer role.</Withheld>;
  }
  if (portal_link && !offersDataOf(portal_link.event_types, delivery.event_type)) {
    return <Withheld>This type of event is not on offer, so its data is not shown.</Withheld>;
  }
  return <ReadableData eventId={delivery.event_id} />;
}

function Withheld({ children }: { children: ReactNode }): ReactNode {
  return (
    <Card title="Event data">
      <p className="card-body muted">{children}</p>
    </Card>
  );
}

function ReadableData({ eventId }: { eventId: string }): ReactNode {
  const data = useRead(["event", eventId], async (weave) => (await weave.readEvent(eventId)).data.text, {
    everyMs: false,
  });
  const [view, setView] = useState<"indented" | "exact">("indented");
  const text = data.data ?? "";
  const canIndent = text.length <= maxIndentedLength;
  const shown = useMemo(
    () => (canIndent && view === "indented" ? indented(text) : text),
    [text, view, canIndent],
  );
  const tools = text && (
    <>
      {canIndent && (
        <Choice
          label="View"
          options={{ indented: "Indented", exact: "Exact" }}
          value={view}
          onChange={setView}
        />
      )}
      <CopyButton text={text} what="exact data" />
    </>
  );
  return (
    <Card title="Event data" aside={tools}>
      <Loaded read={data}>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
        {() => <pre tabIndex={0}>{shown}</pre>}
      </Loaded>
    </Card>
  );
}
