import type { OutputOf } from "@weave-outbox/sdk";
import { type ReactNode, useState } from "react";
import { useChange, useRead } from "../session/requests.ts";
import { useSession } from "../session/session.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { DialogForm } from "../ui/dialog-form.tsx";
import { Field, listOf, Select, type Values } from "../ui/form.tsx";
import { Card, Facts, Tags } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";

type Settings = OutputOf<"readPortalSettings">;

const textFields = {
  name: { label: "Product name", placeholder: "Webhooks" },
  logo_url: { label: "Logo URL", placeholder: "https://example.com/logo.svg" },
  accent_color: { label: "Accent colour", placeholder: "#5145e5" },
  dark_accent_color: { label: "Accent colour when dark", placeholder: "The same" },
  return_url: { label: "Return URL", placeholder: "https://app.example.com/settings" },
};
const textNames = Object.keys(textFields) as (keyof typeof textFields)[];
const themes = { "": "Each customer chooses", light: "Light", dark: "Dark" };

export function PortalSettingsCard(): ReactNode {
  const enabled = useSession().mayEverywhere("environment.manage");
  const settings = useRead(["portal-settings"], (weave) => weave.readPortalSettings(), {
    enabled,
    everyMs: 15_000,
  });
  if (!enabled) return null;
  const edit = settings.data && (
    <DialogButton label="Edit" title="Appearance and embedding">
      <SettingsForm current={settings.data} />
    </DialogButton>
  );
  return (
    <Card title="Appearance and embedding, for all customers" aside={edit}>
      <Loaded read={settings}>
        {(current) => (
          <Facts
            facts={{
              "Embedded by": current.origins.length > 0 ? <Tags tags={current.origins} /> : "No site",
              ...Object.fromEntries(textNames.map((name) => [textFields[name].label, current[name]])),
              Theme: themes[current.theme ?? ""],
            }}
          />
        )}
      </Loaded>
    </Card>
  );
}

function SettingsForm({ current }: { current: Settings }): ReactNode {
  const [shown] = useState<Values>(() => ({
    ...Object.fromEntries([...textNames, "theme" as const].map((name) => [name, current[name] ?? ""])),
    origins: current.origins.join(", "),
  }));
  // Only what the person changed, so that saving cannot undo someone else's edit of another field.
  const save = useChange((weave, values: Values) => {
    const changed = Object.entries(values).filter(([name, value]) => value !== shown[name]);
    const edit = changed.map(([name, value]) => [name, name === "origins" ? listOf(value) : value || null]);
    return weave.updatePortalSettings(Object.fromEntries(edit));
  });
  return (
    <DialogForm change={save} submit="Save" done="Saved.">
      <Field
        label="Sites that may embed it"
        name="origins"
        defaultValue={shown.origins}
        placeholder="https://app.example.com"
        hint="Separated by commas. They may also call the API with a link's token."
      />
      {textNames.map((name) => (
        <Field key={name} name={name} defaultValue={shown[name]} {...textFields[name]} />
      ))}
      <Select label="Theme" name="theme" defaultValue={shown.theme} options={Object.entries(themes)} />
    </DialogForm>
  );
}
