import { type ReactNode, useState } from "react";
import { useChange } from "../session/requests.ts";
import { type Subscription, useSession } from "../session/session.ts";
import { DialogForm } from "../ui/dialog-form.tsx";
import { Checkbox, Field, Labelled, listOf, Select, type Values } from "../ui/form.tsx";
import { Callout } from "../ui/states.tsx";
import { formats } from "./revisions.ts";
import { delaysText, saveRequest } from "./save-request.ts";
import { ShownSecret } from "./secret.tsx";

/** Makes a subscription by URL or, given its last revision, the next one. */
export function SubscriptionForm({ last }: { last?: Subscription }): ReactNode {
  const { portal_link } = useSession();
  const save = useChange(async (weave, values: Values) => {
    // The API would take a name in use as an edit, and point that subscription elsewhere.
    if (!last && (await weave.listSubscriptions({ name: values.name, limit: 1 })).items.length > 0) {
      throw new Error("A subscription has that name already. Choose another, or edit that one.");
    }
    return weave.saveSubscription(saveRequest(values, last));
  });
  const showSecret = ({ secret = "" }: { secret?: string }): ReactNode => (
    <>
      <p>The subscription is active. Give its receiver this secret, to verify each request's signature.</p>
      <ShownSecret secret={secret} previous={[]} />
    </>
  );
  return (
    <DialogForm
      change={save}
      submit={last ? "Save revision" : "Create subscription"}
      done={last && "Saved."}
      outcome={last ? undefined : showSecret}
    >
      {last?.portal && !portal_link && (
        <Callout tone="warn" title="A customer manages this subscription">
          Saving takes it over, and it leaves their portal. To edit it for them, use a portal link.
        </Callout>
      )}
      <Field
        label="Name"
        name="name"
        defaultValue={last?.name}
        readOnly={last !== undefined}
        required
        pattern="[A-Za-z0-9][A-Za-z0-9_.\-]*"
        title="Letters, digits, dots, hyphens and underscores, with no spaces."
        placeholder="billing"
        hint={last ? undefined : "Letters, digits, dots, hyphens and underscores."}
      />
      {last?.signing_slot ? (
        <Field
          label="Path"
          name="path"
          defaultValue={last.path}
          required
          hint="On the same reviewed connection."
        />
      ) : (
        <Field
          label="URL"
          name="url"
          type="url"
          defaultValue={last?.url ?? ""}
          required
          placeholder="https://example.com/webhooks"
          hint={last && "With a new URL, requests to the old one stop and unfinished deliveries move over."}
        />
      )}
      <EventTypesField initial={last?.event_types ?? []} offered={portal_link?.event_types} />
      <MoreOptions last={last} />
    </DialogForm>
  );
}

function EventTypesField({ initial, offered }: { initial: string[]; offered?: string[] }): ReactNode {
  const [text, setText] = useState(initial.join(", "));
  const chosen = listOf(text);
  const toggle = (type: string): void =>
    setText(
      (chosen.includes(type) ? chosen.filter((other) => other !== type) : [...chosen, type]).join(", "),
    );
  return (
    <div className="field">
      <Field
        label="Event types"
        name="event_types"
        value={text}
        onChange={(event) => setText(event.target.value)}
        required
        hint={
          offered
            ? "Choose from those on offer:"
            : "Separated by commas: exact names, a prefix such as invoice.*, or * for all."
        }
      />
      {offered && (
        <div className="row">
          {offered.map((type) => (
            <Checkbox key={type} label={type} checked={chosen.includes(type)} onChange={() => toggle(type)} />
          ))}
        </div>
      )}
    </div>
  );
}

function MoreOptions({ last }: { last?: Subscription }): ReactNode {
  return (
    <details>
      <summary>More options</summary>
      <div className="stack">
        <Select label="Format" name="format" defaultValue={last?.format} options={Object.entries(formats)} />
        <Field
          label="Retry delays"
          name="delays"
          defaultValue={delaysText(last)}
          pattern="none|[\d.,\s]*"
          hint="Seconds before each retry, such as 5, 30, 300; or none. Empty leaves it to the usual schedule."
        />
        <div className="pair">
          <Field
            label="Timeout, in seconds"
            name="timeout"
            type="number"
            min={0.1}
            max={30}
            step="any"
            defaultValue={last?.timeout_seconds ?? ""}
            placeholder="Default"
          />
          <Field
            label="Requests a second"
            name="rate"
            type="number"
            min={0.01}
            step="any"
            defaultValue={last?.rate_limit_per_second ?? ""}
            placeholder="No limit"
          />
        </div>
        <Checkbox
          label="Send events that share an ordering key one at a time"
          name="ordered"
          defaultChecked={last?.ordered}
        />
        {!last?.signing_slot && (
          <Labelled
            label="Headers"
            hint="One a line, as Name: value. They are never shown again, and are kept if this is empty."
          >
            {(links) => <textarea {...links} name="headers" rows={2} spellCheck={false} />}
          </Labelled>
        )}
        {last?.url && <Checkbox label="Remove the saved headers" name="drop_headers" />}
      </div>
    </details>
  );
}
