// The fields that a subscription's form shares with that of the tenant's defaults.
import type { ReactNode } from "react";
import type { Subscription } from "../../session/session.ts";
import { FieldError } from "../../ui/faults.ts";
import { Field, listOf } from "../../ui/form.tsx";
import { describeRetries } from "../wording.ts";
import type { Settings } from "./section.ts";

type Retry = Subscription["retry"] | undefined;

function delaysText(retry: Retry): string {
  return retry && "delays_seconds" in retry ? retry.delays_seconds.join(", ") || "none" : "";
}

export function readRetry(text: string, before: Retry): Settings["retry"] {
  // The form cannot show a backoff, so an empty field keeps it.
  if (!text) return delaysText(before) ? null : undefined;
  if (text.toLowerCase() === "none") return { delays_seconds: [] };
  const delays = listOf(text);
  if (delays.length === 0 || !delays.every((delay) => /^\d*\.?\d+$/.test(delay)))
    throw new FieldError(
      "retry",
      "must be seconds separated by commas, such as 5, 30, 300, or the word none",
    );
  return { delays_seconds: delays.map(Number) };
}

export function RetryField({ retry }: { retry: Retry }): ReactNode {
  const delays = delaysText(retry);
  return (
    <Field
      label="Retry delays"
      name="retry"
      defaultValue={delays}
      placeholder={retry && !delays ? describeRetries(retry) : "The usual schedule"}
      hint="Seconds before each retry, such as 5, 30, 300; or none."
    />
  );
}

export function TimeoutField({ seconds }: { seconds: number | null | undefined }): ReactNode {
  return (
    <Field
      label="Timeout, in seconds"
      name="timeout_seconds"
      type="number"
      step="any"
      defaultValue={seconds ?? ""}
      placeholder="Default"
    />
  );
}
