import type { ReactNode } from "react";
import type { Subscription } from "../../session/session.ts";
import { FieldError } from "../../ui/faults.ts";
import { Checkbox, Field, listOf, Select } from "../../ui/form.tsx";
import { describeRetries, formats } from "../wording.ts";
import { type FormSection, numberOrNull, type SectionProps, type Settings } from "./section.ts";

function delaysText(current: Subscription | undefined): string {
  return current && "delays_seconds" in current.retry
    ? current.retry.delays_seconds.join(", ") || "none"
    : "";
}

function readRetry(text: string, current: Subscription | undefined): Settings["retry"] {
  // The form cannot show a backoff, so an empty field keeps it.
  if (!text) return delaysText(current) ? null : undefined;
  if (text.toLowerCase() === "none") return { delays_seconds: [] };
  const delays = listOf(text);
  if (delays.length === 0 || !delays.every((delay) => /^\d*\.?\d+$/.test(delay)))
    throw new FieldError(
      "retry",
      "must be seconds separated by commas, such as 5, 30, 300, or the word none",
    );
  return { delays_seconds: delays.map(Number) };
}

function Fields({ current }: SectionProps): ReactNode {
  const backoff = current && !delaysText(current) ? describeRetries(current.retry) : undefined;
  return (
    <>
      <Select label="Format" name="format" defaultValue={current?.format} options={Object.entries(formats)} />
      <Field
        label="Retry delays"
        name="retry"
        defaultValue={delaysText(current)}
        placeholder={backoff ?? "The usual schedule"}
        hint="Seconds before each retry, such as 5, 30, 300; or none."
      />
      <div className="pair">
        <Field
          label="Timeout, in seconds"
          name="timeout_seconds"
          type="number"
          step="any"
          defaultValue={current?.timeout_seconds ?? ""}
          placeholder="Default"
        />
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
    format: values.format as Subscription["format"],
    retry: readRetry(values.retry ?? "", current),
    timeout_seconds: numberOrNull(values.timeout_seconds),
    rate_limit_per_second: numberOrNull(values.rate_limit_per_second),
    disable_after_days: numberOrNull(values.disable_after_days),
    ordered: "ordered" in values,
    send_traceparent: "send_traceparent" in values,
  }),
};
