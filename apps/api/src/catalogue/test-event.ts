import { isOffered, Problem } from "@weave-outbox/core";
import { findEventType, type NewEvent, type Revision, type Transaction } from "@weave-outbox/store";
import type { CallTo } from "../call.ts";
import { requireReadAuthority } from "../subscriptions/revision-access.ts";
import { Catalogue, mayKnowOf } from "./catalogue.ts";

/** Tells an example from a real event of its type. weave.matching_events never sends one to a second subscription. */
const exampleTag = "weave:test";

/** The example of the type that was asked for, or else weave.test. */
export async function testEventFor(
  call: CallTo<"testSubscription">,
  tx: Transaction,
  revision: Revision,
): Promise<NewEvent> {
  const {
    scope,
    input: { event_type: type },
  } = call;
  if (type === undefined)
    return { scope, type: "weave.test", data: JSON.stringify({ subscription: revision.name }) };

  const path = "/event_type";
  const described = mayKnowOf(call, type) && (await findEventType(tx, scope.tenantId, type));
  if (!described) throw (await Catalogue.seenBy(call, tx)).refusal(type, path);
  if (!isOffered(revision.event_types, type)) {
    throw new Problem(
      "WV-VALIDATION",
      `This subscription does not take "${type}". Choose one of its event types.`,
      path,
    );
  }
  if (described.example === null) {
    throw new Problem("WV-VALIDATION", `"${type}" has no example to send. Choose another event type.`, path);
  }
  requireReadAuthority(call, revision, [type]);
  return { scope, type, data: described.example, tags: [exampleTag] };
}
