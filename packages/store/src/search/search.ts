import type { Transaction } from "../database.ts";
import { run } from "../statements.ts";
import type { Reach } from "./reach.ts";

const eachPart = `jsonb_to_recordset($2) as part ("projectId" uuid, "environmentId" uuid, resources text[])`;

/** Environments, by the start of their project's name or by an id. */
export function searchCustomers(
  tx: Transaction,
  { tenantId, parts }: Reach,
  text: string,
  limit: number,
): Promise<{ environment_id: string }[]> {
  return run(
    tx,
    `select environment_id
     from ${eachPart}, weave.search_customers($1, "projectId", "environmentId", $3, $4)
     group by environment_id, sort_key
     order by sort_key collate "C"
     limit $4`,
    [tenantId, JSON.stringify(parts), text, limit],
  );
}

/** Subscriptions, by the start of their URL. */
export function searchUrls(
  tx: Transaction,
  { tenantId, parts }: Reach,
  text: string,
  limit: number,
): Promise<{ environment_id: string; id: string; name: string; url: string }[]> {
  return run(
    tx,
    `select distinct found.*
     from ${eachPart}, weave.search_urls($1, "projectId", "environmentId", resources, $3, $4) found
     order by url, id
     limit $4`,
    [tenantId, JSON.stringify(parts), text, limit],
  );
}
