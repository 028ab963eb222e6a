import type { ReactNode } from "react";
import type { Subscription } from "../../session/session.ts";
import { Checkbox, Field, Select } from "../../ui/form.tsx";
import { formats } from "../wording.ts";
import { RetryField, readRetry, TimeoutField } from "./attempt-fields.tsx";
import { type FormSection, numberOrNull, type SectionProps } from "./section.ts";
import { useDefaults } from "./use-defaults.ts";

function Fields({ current }: SectionProps): ReactNode {
  const defaults = useDefaults(current);
  const options = Object.entries(formats);
  if (!current) options.unshift(["", `Default (${formats[defaults.format ?? "standard"]})`]);
  return (
    <>
      <Select label="Format" name="format" defaultValue={current?.format} options={options} />
      <RetryField retry={current?.retry} />
      <div className="pair">
        <TimeoutField seconds={current?.timeout_seconds} />
        <Field
          label="Requests a second"
          name="rate_limit_per_second"
          type="number"
          step="any"
          defaultValue={current?.rate_limit_per_second ?? ""}
          placeholder="No limit"
        />
      </div>
      <Field
        label="Disable after failing for, in days"
        name="disable_after_days"
        type="number"
        step="any"
        defaultValue={current?.disable_after_days ?? ""}
        placeholder="Never"
      />
      <Checkbox
        label="Send events that share an ordering key one at a time"
        name="ordered"
        defaultChecked={current?.ordered}
      />
      <Checkbox
        label="Send the event's trace context, as a traceparent header"
        name="send_traceparent"
        defaultChecked={current?.send_traceparent}
      />
    </>
  );
}

export const sendingSection: FormSection = {
  fold: "Format, retries and limits",
  Fields,
  read: (values, current) => ({
    format: (values.format || undefined) as Subscription["format"] | undefined,
    retry: readRetry(values.retry ?? "", current?.retry),
    timeout_seconds: numberOrNull(values.timeout_seconds),
    rate_limit_per_second: numberOrNull(values.rate_limit_per_second),
    disable_after_days: numberOrNull(values.disable_after_days),
    ordered: "ordered" in values,
    send_traceparent: "send_traceparent" in values,
  }),
};
