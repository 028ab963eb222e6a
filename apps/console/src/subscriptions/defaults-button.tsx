import type { InputOf, OutputOf } from "@weave-outbox/sdk";
import { type ReactNode, useState } from "react";
import { useChange, useRead } from "../session/requests.ts";
import { useSession } from "../session/session.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { DialogForm } from "../ui/dialog-form.tsx";
import { Select, type Values } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { RetryField, readRetry, TimeoutField } from "./form/attempt-fields.tsx";
import { numberOrNull } from "./form/section.ts";
import { changedSettings } from "./form/sections.tsx";
import { formats } from "./wording.ts";

type Defaults = OutputOf<"readSubscriptionDefaults">;

const choices = {
  format: { label: "Format", options: formats },
  envelope: {
    label: "Body, for Standard Webhooks",
    options: { true: "Type, time and data", false: "The data alone" },
  },
  header_prefix: {
    label: "Header names, for Standard Webhooks",
    options: { webhook: "webhook-id and so on", svix: "svix-id and so on" },
  },
  keep_responses: {
    label: "Failed responses",
    options: { true: "Keep the first 1 KiB", false: "Keep none" },
  },
};

export function DefaultsButton(): ReactNode {
  if (!useSession().mayEverywhere("subscription.manage")) return null;
  return (
    <DialogButton label="Defaults" title="Defaults for new subscriptions">
      <CurrentDefaults />
    </DialogButton>
  );
}

function CurrentDefaults(): ReactNode {
  // A key of its own, so that the form never opens on what an earlier one read.
  const [openedAt] = useState(Date.now);
  const read = useRead(["defaults", openedAt], (weave) => weave.readSubscriptionDefaults(), {
    everyMs: false,
  });
  return <Loaded read={read}>{(defaults) => <DefaultsForm defaults={defaults} />}</Loaded>;
}

function DefaultsForm({ defaults }: { defaults: Defaults }): ReactNode {
  const [shown] = useState(defaults);
  const save = useChange((weave, values: Values) => {
    const flag = (name: string): boolean | null => (values[name] ? values[name] === "true" : null);
    const settings = {
      format: values.format || null,
      envelope: flag("envelope"),
      header_prefix: values.header_prefix || null,
      keep_responses: flag("keep_responses"),
      retry: readRetry(values.retry ?? "", shown.retry),
      timeout_seconds: numberOrNull(values.timeout_seconds),
    };
    const edit = changedSettings(Object.entries(settings), shown);
    return weave.updateSubscriptionDefaults(edit as InputOf<"updateSubscriptionDefaults">);
  });
  return (
    <DialogForm change={save} submit="Save" done="Saved. Existing subscriptions are unchanged.">
      <p className="muted">
        New subscriptions in every project start with these, including those that customers add. Existing ones
        stay as they are.
      </p>
      {Object.entries(choices).map(([name, { label, options }]) => (
        <Select
          key={name}
          label={label}
          name={name}
          defaultValue={String(Reflect.get(shown, name) ?? "")}
          options={[["", "No default"], ...Object.entries(options)]}
        />
      ))}
      <RetryField retry={shown.retry} />
      <TimeoutField seconds={shown.timeout_seconds} />
    </DialogForm>
  );
}
