import { type ReactNode, useState } from "react";
import { useCatalogue } from "../../catalogue/catalogue.ts";
import { TypePicker } from "../../catalogue/type-picker.tsx";
import { useSession } from "../../session/session.ts";
import { Field, typesOf } from "../../ui/form.tsx";
import type { FormSection, SectionProps } from "./section.ts";

function wildcardMeaning(pattern: string): string | null {
  if (!pattern.endsWith("*")) return null;
  return `Every type${pattern === "*" ? "" : " with this prefix"}, including any that are added later.`;
}

function Fields({ current }: SectionProps): ReactNode {
  const offered = useSession().portal_link?.event_types;
  const { data: catalogue = [], isFetched } = useCatalogue();
  const [text, setText] = useState(current?.event_types.join(", ") ?? "");
  const described = new Set(catalogue.map(({ name }) => name));
  const options = [
    ...(offered ?? []).flatMap((name) =>
      described.has(name) ? [] : { name, description: wildcardMeaning(name), deprecated: false },
    ),
    ...catalogue.filter(({ name, deprecated }) => !deprecated || current?.event_types.includes(name)),
  ];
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
      {isFetched && options.length > 0 && (
        <TypePicker
          options={options}
          chosen={typesOf(text)}
          offered={offered}
          onChange={(chosen) => setText(chosen.join(", "))}
        />
      )}
    </div>
  );
}

export const eventsSection: FormSection = {
  Fields,
  read: ({ event_types }) => ({ event_types: typesOf(event_types) }),
};
