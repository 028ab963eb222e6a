import { useRead } from "../../session/requests.ts";
import { type Session, type Subscription, useSession } from "../../session/session.ts";

/** The tenant's defaults. A new subscription's form reads them again, since the page may have been open for long. */
export function useDefaults(current: Subscription | undefined): Session["subscription_defaults"] {
  const session = useSession();
  const { data } = useRead(["session"], (weave) => weave.readSession(), {
    everyMs: false,
    enabled: !current,
  });
  return (data ?? session).subscription_defaults;
}
