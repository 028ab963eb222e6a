import { type RawJson, rawJson, WeaveApiError, type WeaveClient } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { useChange } from "../session/requests.ts";
import { DialogForm } from "../ui/dialog-form.tsx";
import { FieldError } from "../ui/faults.ts";
import { Checkbox, Field, Labelled, type Values } from "../ui/form.tsx";
import { indented } from "../ui/indented.ts";
import { Callout } from "../ui/states.tsx";
import type { EventType } from "./catalogue.ts";

function jsonIn(values: Values, field: string): RawJson | undefined {
  const text = values[field];
  try {
    return text ? rawJson(text) : undefined;
  } catch (error) {
    throw new FieldError(field, `is not valid JSON. ${(error as Error).message}`);
  }
}

/** Saving replaces a type, so this first looks for one that the person has not seen. */
async function requireUnchanged(
  weave: WeaveClient,
  name: string,
  seen: EventType | undefined,
): Promise<void> {
  const stored = await weave.readEventType(name).catch((error: unknown) => {
    if (!(error instanceof WeaveApiError && error.status === 404)) throw error;
  });
  if (stored?.updated_at === seen?.updated_at) return;
  if (!seen) throw new FieldError("name", "is in the catalogue already. Choose another, or edit that one");
  throw new Error(
    "Someone has changed this event type since you opened it. Copy your text, and open it again.",
  );
}

async function save(weave: WeaveClient, values: Values, current: EventType | undefined): Promise<void> {
  const { name = "", description, deprecated } = values;
  const [schema, example] = [jsonIn(values, "schema"), jsonIn(values, "example")];
  await requireUnchanged(weave, name, current);
  try {
    await weave.saveEventTypes({
      event_types: [{ name, description, schema, example, deprecated: Boolean(deprecated) }],
    });
  } catch (error) {
    const [fault] = error instanceof WeaveApiError ? error.diagnostics : [];
    throw fault ? new FieldError(fault.path.split("/")[3] ?? "name", fault.message) : error;
  }
}

export function EventTypeForm({ current, isFirst }: { current?: EventType; isFirst?: boolean }): ReactNode {
  const change = useChange((weave, values: Values) => save(weave, values, current));
  const jsonField = (name: "schema" | "example", label: string, hint: string): ReactNode => (
    <Labelled label={label} hint={hint}>
      {(links) => (
        <textarea
          {...links}
          name={name}
          className="json-input"
          spellCheck={false}
          autoCapitalize="off"
          defaultValue={indented(current?.[name]?.text ?? "")}
        />
      )}
    </Labelled>
  );
  return (
    <DialogForm change={change} submit="Save" done="Saved.">
      {isFirst && (
        <Callout tone="info">
          Once there is a catalogue, new subscriptions in every project can choose only from it. So add all
          your types.
        </Callout>
      )}
      <Field
        label="Name"
        name="name"
        required
        placeholder="invoice.paid"
        defaultValue={current?.name}
        readOnly={Boolean(current)}
      />
      <Labelled label="Description" hint="Customers read this. Its first line is shown in lists.">
        {(links) => <textarea {...links} name="description" defaultValue={current?.description ?? ""} />}
      </Labelled>
      {jsonField("example", "Example", "The data, as JSON, that a test event sends.")}
      {jsonField("schema", "JSON Schema", "It describes the data. Events are not checked against it.")}
      <Checkbox label="Deprecated" name="deprecated" defaultChecked={current?.deprecated} />
    </DialogForm>
  );
}
