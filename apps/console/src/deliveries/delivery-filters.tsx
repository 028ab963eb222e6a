import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { useSubscriptions } from "../subscriptions/revisions.ts";
import { Field, Select } from "../ui/form.tsx";
import { fromLocalInput, toLocalInput } from "../ui/format.ts";
import { statuses } from "./delivery-table.tsx";

interface Props {
  filter: Record<string, string>;
  onChange(changes: Record<string, string | undefined>): void;
}

export function DeliveryFilters({ filter, onChange }: Props): ReactNode {
  const { event_id = "", event_type = "", status = "", subscription = "" } = filter;
  const known = useSubscriptions().data?.map(({ name }) => name) ?? [];
  const names = [...new Set([...known, subscription])].filter(Boolean);
  const timeField = (label: string, key: "since" | "until"): ReactNode => (
    <TypedFilter
      label={label}
      type="datetime-local"
      value={toLocalInput(filter[key] ?? "")}
      onApply={(value) => onChange({ [key]: fromLocalInput(value) })}
    />
  );
  return (
    <search className="filters">
      <TypedFilter
        label="Event id"
        type="search"
        placeholder="Paste an id"
        value={event_id}
        onApply={(event_id) => onChange({ event_id })}
      />
      <Select
        label="Status"
        value={status}
        // These two narrow incidents, so they would empty the list of any other status.
        onChange={({ target }) => onChange({ status: target.value, code: undefined, closed: undefined })}
        options={[
          ["", "Any"],
          ...Object.entries(statuses).map(([value, [, text]]): [string, string] => [value, text]),
        ]}
      />
      <Select
        label="Subscription"
        value={subscription}
        onChange={({ target }) => onChange({ subscription: target.value })}
        options={[["", "Any"], ...names.map((name): [string, string] => [name, name])]}
      />
      <TypedFilter
        label="Event type"
        placeholder="Any"
        value={event_type}
        onApply={(event_type) => onChange({ event_type })}
      />
      {timeField("From", "since")}
      {timeField("Until", "until")}
    </search>
  );
}

type TypedFilterProps = ComponentProps<typeof Field> & { value: string; onApply(value: string): void };

/** Applies on Enter or on leaving the field, since half an id or a type matches nothing. */
function TypedFilter({ value, onApply, ...field }: TypedFilterProps): ReactNode {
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
