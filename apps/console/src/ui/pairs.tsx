import { type ReactNode, useRef, useState } from "react";
import { FieldError } from "./faults.ts";
import type { Values } from "./form.tsx";
import { Icon } from "./icon.tsx";

export type Pair = [name: string, value: string];

interface Props {
  /** The API's name for the whole, which its inputs' names begin with. */
  name: string;
  label: string;
  hint: string;
  /** What one pair is called, such as "header". */
  noun: string;
  saved: Pair[];
  /** Shown in a saved pair's value while it is empty. */
  savedPlaceholder?: string;
}

/** Rows of a name and a value, which are added and removed one by one. A saved row keeps its name. */
export function PairsField({ name, label, hint, noun, saved, savedPlaceholder }: Props): ReactNode {
  const [rows, setRows] = useState(() => saved.map((_, id) => id));
  const nextId = useRef(saved.length);
  const typing = { autoComplete: "off", autoCapitalize: "off", spellCheck: false };
  return (
    <fieldset className="field pairs" name={name} tabIndex={-1}>
      <legend className="unseen">{label}</legend>
      <small>{hint}</small>
      {rows.map((id) => {
        const [savedName, savedValue] = saved[id] ?? [];
        const which = savedName ?? `new ${noun}`;
        return (
          <div key={id}>
            <input
              {...typing}
              name={`${name}.${id}.name`}
              aria-label={`Name of ${which}`}
              defaultValue={savedName}
              readOnly={savedName !== undefined}
              placeholder="Name"
              // biome-ignore lint/a11y/noAutofocus: the row was just asked for
              autoFocus={savedName === undefined}
            />
            <input
              {...typing}
              name={`${name}.${id}.value`}
              aria-label={`Value of ${which}`}
              defaultValue={savedValue}
              placeholder={(savedName !== undefined && savedPlaceholder) || "Value"}
            />
            <button
              type="button"
              className="icon-button"
              aria-label={`Remove ${which}`}
              title="Remove"
              onClick={() => setRows(rows.filter((other) => other !== id))}
            >
              <Icon name="close" />
            </button>
          </div>
        );
      })}
      <button type="button" onClick={() => setRows([...rows, nextId.current++])}>
        <Icon name="plus" />
        Add {noun}
      </button>
    </fieldset>
  );
}

/** The rows of a `PairsField`, without those left blank. `sameAs` gives what two equal names share. */
export function readPairs(values: Values, field: string, sameAs = (name: string): string => name): Pair[] {
  const pairs = Object.entries(values)
    .filter(([key]) => key.startsWith(`${field}.`) && key.endsWith(".name"))
    .map(([key, name]): Pair => [name, values[key.replace(/name$/, "value")] ?? ""])
    .filter(([name, value]) => name || value);
  const seen = new Set<string>();
  for (const [name] of pairs) {
    if (!name) throw new FieldError(field, "each value needs a name");
    if (seen.has(sameAs(name))) throw new FieldError(field, `${name} is there twice`);
    seen.add(sameAs(name));
  }
  return pairs;
}
