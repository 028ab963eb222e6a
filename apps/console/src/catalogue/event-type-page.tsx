import type { RawJson } from "@weave-outbox/sdk";
import { type ReactNode, useMemo } from "react";
import { useLocation } from "wouter";
import { useRead } from "../session/requests.ts";
import { useSession } from "../session/session.ts";
import { ConfirmButton } from "../ui/buttons.tsx";
import { CopyButton } from "../ui/copy.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { indented } from "../ui/indented.ts";
import { Card, Page } from "../ui/page.tsx";
import { Badge, Callout, Loaded } from "../ui/states.tsx";
import type { EventType } from "./catalogue.ts";
import { EventTypeForm } from "./event-type-form.tsx";
import { fieldsOf } from "./schema-fields.ts";

export function EventTypePage({ name }: { name: string }): ReactNode {
  const { mayEverywhere } = useSession();
  const read = useRead(["event-type", name], (weave) => weave.readOfferedEventType(name), { everyMs: false });
  return (
    <Page
      title={name}
      parent={{ title: "Event types", path: "/event-types" }}
      badge={read.data?.deprecated && <Badge tone="warn">Deprecated</Badge>}
      actions={read.data && mayEverywhere("subscription.manage") && <Actions type={read.data} />}
    >
      <Loaded read={read}>
        {({ description, deprecated, schema, example }) => (
          <>
            {deprecated && (
              <Callout tone="warn">This event type is being retired. Avoid it in new subscriptions.</Callout>
            )}
            {description && <p className="type-description">{description}</p>}
            {schema && <Fields schema={schema} />}
            {example && <JsonCard title="Example" json={example} />}
            {schema && <JsonCard title="JSON Schema" json={schema} />}
            {!schema && !example && <p className="muted">Its data has no example or schema yet.</p>}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ type }: { type: EventType }): ReactNode {
  const [, navigate] = useLocation();
  return (
    <>
      <ConfirmButton
        label="Remove"
        title={`Remove ${type.name}?`}
        act={(weave) => weave.deleteEventType(type.name).then(() => navigate("/event-types"))}
        done="Removed."
      >
        It leaves the catalogue of every project. Its events are still accepted, and subscriptions that have
        it keep receiving them.
      </ConfirmButton>
      <DialogButton label="Edit" title={`Edit ${type.name}`} className="primary">
        <EventTypeForm current={type} />
      </DialogButton>
    </>
  );
}

function Fields({ schema }: { schema: RawJson }): ReactNode {
  const fields = useMemo(() => fieldsOf(schema.parse()), [schema]);
  if (fields.length === 0) return null;
  return (
    <Card title="Fields">
      <ul className="type-list">
        {fields.map(({ path, kind, required, description }) => (
          <li key={path}>
            <div className="row">
              <code>{path}</code>
              <span className="muted">{[kind, !required && "optional"].filter(Boolean).join(", ")}</span>
            </div>
            <p>{description}</p>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function JsonCard({ title, json: { text } }: { title: string; json: RawJson }): ReactNode {
  const shown = useMemo(() => indented(text), [text]);
  return (
    <Card title={title} aside={<CopyButton text={shown} what={title} />}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre tabIndex={0}>{shown}</pre>
    </Card>
  );
}
