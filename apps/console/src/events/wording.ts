import type { OutputOf } from "@weave-outbox/sdk";

type Event = Pick<OutputOf<"readEvent">, "unmatched">;

interface Reason {
  brief: string;
  whole: string;
}

const reasons: Record<NonNullable<Event["unmatched"]> | "unknown", Reason> = {
  no_subscriptions: {
    brief: "there was no subscription",
    whole: "This environment had no subscriptions when the event was emitted.",
  },
  type_not_subscribed: {
    brief: "no subscription took this type",
    whole: "When the event was emitted, none of this environment's subscriptions took its type.",
  },
  subscription_disabled: {
    brief: "its subscription was disabled",
    whole: "When the event was emitted, every subscription that took its type was disabled.",
  },
  filtered: {
    brief: "it was filtered out",
    whole:
      "When the event was emitted, every enabled subscription that took its type had a filter that it did not match.",
  },
  unknown: {
    brief: "no subscription matched",
    whole: "No subscription matched the event when it was emitted. Weave did not yet record why.",
  },
};

export function whyNoDeliveries({ unmatched }: Event): Reason {
  return reasons[unmatched ?? "unknown"];
}
