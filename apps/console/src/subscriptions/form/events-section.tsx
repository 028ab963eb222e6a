import { type ReactNode, useState } from "react";
import { useSession } from "../../session/session.ts";
import { Checkbox, Field, typesOf } from "../../ui/form.tsx";
import type { FormSection, SectionProps } from "./section.ts";

function Fields({ current }: SectionProps): ReactNode {
  const offered = useSession().portal_link?.event_types;
  const [text, setText] = useState(current?.event_types.join(", ") ?? "");
  const chosen = typesOf(text);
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

export const eventsSection: FormSection = {
  Fields,
  read: ({ event_types }) => ({ event_types: typesOf(event_types) }),
};
