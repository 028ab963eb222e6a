import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { Field } from "./form.tsx";

type TypedFilterProps = ComponentProps<typeof Field> & { value: string; onApply(value: string): void };

/** Applies on Enter or on leaving the field, since half an id or a type matches nothing. */
export function TypedFilter({ value, onApply, ...field }: TypedFilterProps): ReactNode {
  const [draft, setDraft] = useState(value);
  useEffect(() => setDraft(value), [value]);
  const apply = (): void => {
    if (draft.trim() !== value) onApply(draft.trim());
  };
  return (
    <Field
      {...field}
      value={draft}
      onChange={({ target }) => setDraft(target.value)}
      onBlur={apply}
      onKeyDown={({ key }) => key === "Enter" && apply()}
    />
  );
}
