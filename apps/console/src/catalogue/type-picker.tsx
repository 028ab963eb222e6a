import { isOffered } from "@weave-outbox/core/authority";
import { type ReactNode, useId, useState } from "react";
import { Field } from "../ui/form.tsx";
import { Badge } from "../ui/states.tsx";
import { type EventTypeSummary, firstLine, searchTypes } from "./catalogue.ts";

export type TypeOption = Pick<EventTypeSummary, "name" | "description" | "deprecated">;

interface Props {
  options: TypeOption[];
  chosen: string[];
  /** What a portal link offers. A prefix beyond it cannot be chosen, so it includes nothing. */
  offered?: string[];
  onChange(chosen: string[]): void;
}

const searchableFrom = 8;

export function TypePicker({ options, chosen, offered, onChange }: Props): ReactNode {
  const id = useId();
  const [words, setWords] = useState("");
  const found = searchTypes(options, words);
  const allowed = chosen.filter((name) => !offered || isOffered(offered, name));
  const toggle = (name: string): void =>
    onChange(chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name]);
  return (
    <fieldset className="type-picker" aria-label="Types to choose from">
      {options.length >= searchableFrom && (
        <Field
          label="Find a type"
          type="search"
          value={words}
          onChange={(event) => setWords(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      <ul>
        {found.map(({ name, description, deprecated }, index) => {
          const prefix = !chosen.includes(name) && allowed.find((other) => isOffered([other], name));
          return (
            <li key={name}>
              <label className="checkbox">
                <input
                  type="checkbox"
                  checked={chosen.includes(name) || Boolean(prefix)}
                  disabled={Boolean(prefix)}
                  aria-describedby={`${id}-${index}`}
                  onChange={() => toggle(name)}
                />
                {name}
              </label>
              {deprecated && <Badge tone="warn">Deprecated</Badge>}
              <small id={`${id}-${index}`}>{prefix ? `Included in ${prefix}` : firstLine(description)}</small>
            </li>
          );
        })}
        {found.length === 0 && <li className="muted">No name or description has these words.</li>}
      </ul>
    </fieldset>
  );
}
