import type { InputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import type { Subscription } from "../../session/session.ts";
import type { Values } from "../../ui/form.tsx";

/** Fields of a subscription, as an edit gives them: null resets one, and undefined leaves it. */
export type Settings = Omit<InputOf<"updateSubscription">, "if_revision">;

export interface SectionProps {
  /** The subscription as it was when the form opened. There is none while one is being created. */
  current?: Subscription;
}

/** One part of the form. Its inputs have the names of the API's fields, so that a refusal leads to them. */
export interface FormSection {
  /** The heading that it is folded under. Without one it is always shown. */
  fold?: string;
  /** Whether it is left out for a subscription on a reviewed connection. */
  byUrlOnly?: boolean;
  Fields(props: SectionProps): ReactNode;
  /** What its inputs stand for. It throws a `FieldError` for what it cannot read. */
  read(values: Values, current?: Subscription): Settings;
}

export function numberOrNull(text: string | undefined): number | null {
  return text ? Number(text) : null;
}
