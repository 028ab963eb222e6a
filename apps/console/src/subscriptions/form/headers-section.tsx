import type { ReactNode } from "react";
import type { Subscription } from "../../session/session.ts";
import { FieldError } from "../../ui/faults.ts";
import type { Values } from "../../ui/form.tsx";
import { PairsField, readPairs } from "../../ui/pairs.tsx";
import type { FormSection, SectionProps, Settings } from "./section.ts";

const lower = (name: string): string => name.toLowerCase();

function Fields({ current }: SectionProps): ReactNode {
  return (
    <PairsField
      name="headers"
      label="Headers"
      noun="header"
      hint="Sent with every request. Their values are stored encrypted, and never shown again."
      saved={current?.header_names?.map((name) => [name, ""]) ?? []}
      savedPlaceholder="Unchanged"
    />
  );
}

function read(values: Values, current: Subscription | undefined): Settings {
  const saved = current?.header_names ?? [];
  const rows = readPairs(values, "headers", lower);
  const [blank] = rows.find(([name, value]) => !value && !saved.includes(name)) ?? [];
  if (blank) throw new FieldError("headers", `${blank} needs a value`);
  const removed = saved.filter((name) => !rows.some(([other]) => lower(other) === lower(name)));
  const changes = [...removed.map((name) => [name, null]), ...rows.filter(([, value]) => value)];
  return changes.length > 0 ? { headers: Object.fromEntries(changes) } : {};
}

export const headersSection: FormSection = { fold: "Headers", byUrlOnly: true, Fields, read };
