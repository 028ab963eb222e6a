import { can } from "@weave-outbox/core";
import { type Revision, resourceNamesOf, scopeOf } from "@weave-outbox/store";
import type { Call } from "../call.ts";

const maskedPath = "/********";

/** A path that is a credential is shown only to those who may see the subscription's secret. */
export function shownAddress({ caller }: Call, revision: Revision): Pick<Revision, "url" | "path"> {
  const { url, path, has_secret_path } = revision;
  if (
    !has_secret_path ||
    can(caller.grants, "subscription.manage", scopeOf(revision), resourceNamesOf(revision))
  )
    return { url, path };
  return { url: url && new URL(url).origin + maskedPath, path: maskedPath };
}
