import { type ComponentProps, type ReactNode, useId } from "react";

export type Values = Record<string, string>;

/** A form's values by name, trimmed unless they are passwords that are being set. */
export function valuesOf(form: HTMLFormElement): Values {
  const passwords = [...form.querySelectorAll<HTMLInputElement>("[autocomplete=new-password]")].map(
    ({ name }) => name,
  );
  return Object.fromEntries(
    [...new FormData(form)].map(([name, value]) => [
      name,
      passwords.includes(name) ? String(value) : String(value).trim(),
    ]),
  );
}

export function listOf(text = ""): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** An event type may hold spaces, so only commas separate them. */
export function typesOf(text = ""): string[] {
  return text
    .split(",")
    .map((type) => type.trim())
    .filter(Boolean);
}

interface Labels {
  label: string;
  hint?: string;
}

type Control = (links: { id: string; "aria-describedby": string | undefined }) => ReactNode;

export function Labelled({ label, hint, children }: Labels & { children: Control }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Field({
  label,
  hint,
  suggestions,
  ...input
}: Labels & ComponentProps<"input"> & { suggestions?: string[] }): ReactNode {
  const listId = useId();
  return (
    <Labelled label={label} hint={hint}>
      {(links) => (
        <>
          <input
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            list={suggestions && listId}
            {...links}
            {...input}
          />
          {suggestions && (
            <datalist id={listId}>
              {suggestions.map((value) => (
                <option key={value} value={value} />
              ))}
            </datalist>
          )}
        </>
      )}
    </Labelled>
  );
}

/** `options` are pairs of a value and its text. */
export function Select({
  label,
  hint,
  options,
  ...select
}: Labels & ComponentProps<"select"> & { options: [string, string][] }): ReactNode {
  return (
    <Labelled label={label} hint={hint}>
      {(links) => (
        <select {...links} {...select}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Labelled>
  );
}

export function Checkbox({ label, ...input }: { label: string } & ComponentProps<"input">): ReactNode {
  return (
    <label className="checkbox">
      <input type="checkbox" {...input} />
      {label}
    </label>
  );
}

interface ChoiceProps<Value extends string> {
  label: string;
  options: Record<Value, string>;
  value: Value;
  onChange(value: NoInfer<Value>): void;
}

export function Choice<Value extends string>({
  label,
  options,
  value,
  onChange,
}: ChoiceProps<Value>): ReactNode {
  return (
    <fieldset className="choice" aria-label={label}>
      {(Object.keys(options) as Value[]).map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {options[option]}
        </button>
      ))}
    </fieldset>
  );
}
