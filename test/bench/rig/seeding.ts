import { randomUUID } from "node:crypto";
import { Keyring } from "@weave-outbox/runtime";
import { runOnce } from "../../harness/index.ts";
import { secret } from "./rig.ts";
import { chunks, sampleData } from "./sample-data.ts";

/** Makes customers, each a project with one environment and one subscription by URL, faster than the API would. Several URLs are used in turn. */
export async function seedCustomers(weave, tenant_id, count, url, { analyze = true } = {}) {
  const urls = [url].flat();
  const keyring = new Keyring([Buffer.from(weave.settings.WEAVE_MASTER_KEY, "base64")]);
  const customers = Array.from({ length: count }, (_, n) => {
    const [project_id, environment_id, subscription_id] = Array.from({ length: 3 }, () => randomUUID());
    const binding = {
      tenantId: tenant_id,
      environmentId: environment_id,
      subscriptionId: subscription_id,
      purpose: "signing",
    };
    const { keyId: key_id, ciphertext } = keyring.seal(secret, binding);
    const { href: url, pathname: path } = new URL(urls[n % urls.length]);
    return {
      tenant_id,
      project_id,
      environment_id,
      subscription_id,
      key_id,
      ciphertext,
      url,
      path,
    };
  });
  for (const statement of [
    "projects (tenant_id, id, name) select tenant_id, project_id, project_id::text",
    "environments (tenant_id, project_id, id, name) select tenant_id, project_id, environment_id, 'live'",
    "subscriptions (tenant_id, project_id, environment_id, id, name) select tenant_id, project_id, environment_id, subscription_id, 'hook'",
    `stored_secrets (tenant_id, environment_id, subscription_id, purpose, key_id, ciphertext)
     select tenant_id, environment_id, subscription_id, 'signing', key_id, ciphertext`,
    `revisions (tenant_id, project_id, environment_id, subscription_id, kind, principal_id, name, revision, url,
                    path, event_types, format, retry)
     select tenant_id, project_id, environment_id, subscription_id, 'url', environment_id, 'hook', 1, url,
            path, '{*}', 'weave', '{"delays_seconds": [2.7, 30]}'`,
  ]) {
    await weave.db.sql(
      `insert into weave.${statement}
       from json_to_recordset($1) as customer (
         tenant_id uuid, project_id uuid, environment_id uuid, subscription_id uuid,
         key_id text, ciphertext text, url text, path text
       )`,
      [JSON.stringify(customers)],
    );
    if (analyze) await weave.db.sql(`analyze weave.${statement.split(" ")[0]}`);
  }
  return customers;
}

/** Commits `each` events for every one of these environments, interleaved as real traffic would be. */
export async function seedEvents(db, scopes, each, bytes?) {
  for (const chunk of chunks(scopes.length * each, bytes)) {
    await db.sql("select count(*) from weave.append_events($1, $2, $3, $4, $5)", [
      scopes[0].tenant_id,
      chunk.map((n) => scopes[n % scopes.length].project_id),
      chunk.map((n) => scopes[n % scopes.length].environment_id),
      chunk.map(() => "order.paid"),
      chunk.map((n) => sampleData(n, bytes)),
    ]);
  }
}

/** Gives the planner its statistics and puts the seeding's writes behind us. */
export function settleDatabase(db) {
  return runOnce(db.adminUrl, "analyze", "checkpoint");
}
