import type { ReactNode } from "react";
import { type Subscription, useSession } from "../session/session.ts";
import { Card, Facts, Tags } from "../ui/page.tsx";
import { DeleteButton } from "./switches.tsx";
import { describeSettings } from "./wording.ts";

const sending = [
  "signing",
  "auth",
  "tls",
  "statuses",
  "retry",
  "timeout_seconds",
  "rate_limit_per_second",
  "ordered",
  "disable_after_days",
  "keep_responses",
  "send_traceparent",
];

export function SettingsCard({ subscription }: { subscription: Subscription }): ReactNode {
  const { portal_link } = useSession();
  const { event_types, header_names } = subscription;
  const inWords = (fields: string[]): Record<string, string> =>
    Object.fromEntries(describeSettings(subscription, fields));
  return (
    <Card title="Settings" aside={<DeleteButton subscription={subscription} />}>
      <Facts
        facts={{
          ...inWords(["description"]),
          Events: <Tags tags={event_types} />,
          ...inWords(["filter", "format"]),
          ...inWords(subscription.envelope ? [] : ["envelope"]),
          ...inWords(subscription.header_prefix === "webhook" ? [] : ["header_prefix"]),
          ...inWords(sending),
          Headers: header_names?.length ? <Tags tags={header_names} /> : null,
          ...inWords(portal_link ? ["metadata"] : ["metadata", "portal"]),
        }}
      />
    </Card>
  );
}
