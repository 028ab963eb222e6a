import type { ReactNode } from "react";
import type { Subscription } from "../../session/session.ts";
import type { Values } from "../../ui/form.tsx";
import { authSection } from "./auth-section.tsx";
import { certificatesSection } from "./certificates-section.tsx";
import { eventsSection } from "./events-section.tsx";
import { filterSection } from "./filter-section.tsx";
import { headersSection } from "./headers-section.tsx";
import { metadataSection } from "./metadata-section.tsx";
import { ownerSection } from "./owner-section.tsx";
import { responsesSection } from "./responses-section.tsx";
import type { FormSection, SectionProps, Settings } from "./section.ts";
import { sendingSection } from "./sending-section.tsx";
import { targetSection } from "./target-section.tsx";

const sections: Record<string, FormSection> = {
  targetSection,
  eventsSection,
  filterSection,
  responsesSection,
  ownerSection,
  sendingSection,
  authSection,
  certificatesSection,
  headersSection,
  metadataSection,
};

function sectionsFor(current: Subscription | undefined): [string, FormSection][] {
  return Object.entries(sections).filter(([, { byUrlOnly }]) => !byUrlOnly || current?.kind !== "reviewed");
}

export function Sections({ current }: SectionProps): ReactNode {
  return sectionsFor(current).map(([key, { fold, Fields }]) =>
    fold ? (
      <details key={key}>
        <summary>{fold}</summary>
        <div className="stack">
          <Fields current={current} />
        </div>
      </details>
    ) : (
      <Fields key={key} current={current} />
    ),
  );
}

/** What the person has set or changed, and nothing else, so that a save cannot undo what it did not touch. */
export function readSections(values: Values, current?: Subscription): Settings {
  const settings = sectionsFor(current).flatMap(([, { read }]) => Object.entries(read(values, current)));
  return changedSettings(settings, current);
}

export function changedSettings(settings: [string, unknown][], before: object = {}): Settings {
  const isChange = ([field, value]: [string, unknown]): boolean =>
    value !== undefined && JSON.stringify(value) !== JSON.stringify(Reflect.get(before, field) ?? null);
  return Object.fromEntries(settings.filter(isChange));
}
