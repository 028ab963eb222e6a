import type { EmittedEvent } from "@weave-outbox/emit/emitted";
import type { WeaveClient } from "@weave-outbox/sdk";

export async function committedDuring<Data>(
  client: WeaveClient,
  tenant: string,
  action: () => unknown,
): Promise<EmittedEvent<Data>[]> {
  if (typeof action !== "function") {
    throw new TypeError("committedDuring takes a function, so that it can start before the work does.");
  }
  // Ids sort by the database's clock, which need not agree with this process's.
  const [newestBefore] = (await client.listTenantEvents({ limit: 1 })).items;
  await action();

  const events: EmittedEvent<Data>[] = [];
  for await (const event of client.listTenantEvents()) {
    if (newestBefore && event.id <= newestBefore.id) break;
    const there = client.with({ project: event.project_id, environment: event.environment_id });
    events.push({
      id: event.id,
      scope: [tenant, event.project_name, event.environment_name].join("/"),
      type: event.type,
      data: (await there.readEvent(event.id)).data.parse() as Data,
      idempotencyKey: event.idempotency_key,
      orderingKey: event.ordering_key,
      tags: event.tags,
    });
  }
  return events.reverse();
}
