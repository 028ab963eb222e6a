import type { ReactNode } from "react";
import type { Subscription } from "../../session/session.ts";
import type { Values } from "../../ui/form.tsx";
import { type Pair, PairsField, readPairs } from "../../ui/pairs.tsx";
import type { FormSection, SectionProps, Settings } from "./section.ts";

function Fields({ current }: SectionProps): ReactNode {
  return (
    <PairsField
      name="metadata"
      label="Metadata"
      noun="entry"
      hint="Your own notes, such as an owner or an account number. The receiver does not get them."
      saved={Object.entries(current?.metadata ?? {})}
    />
  );
}

function read(values: Values, current: Subscription | undefined): Settings {
  const saved = new Map(Object.entries(current?.metadata ?? {}));
  const rows = new Map(readPairs(values, "metadata"));
  const savedKey = (key: string): string => [...saved.keys()].find((other) => other.trim() === key) ?? key;
  const changes = [
    ...[...saved.keys()].filter((key) => !rows.has(key.trim())).map((key) => [key, null]),
    ...[...rows]
      .map(([key, value]): Pair => [savedKey(key), value])
      .filter(([key, value]) => saved.get(key)?.trim() !== value),
  ];
  return changes.length > 0 ? { metadata: Object.fromEntries(changes) } : {};
}

export const metadataSection: FormSection = { fold: "Metadata", Fields, read };
