import { examinePage, ordinaryMix, seedHistory } from "../harness/history.ts";
import { runOnce, startInstallation } from "../harness/index.ts";
import { startPrivateServer } from "../harness/server.ts";
import { alternate, median, now, whole } from "./rig/figures.ts";

const size = Number(process.env.BENCH_DELIVERIES ?? 1_000_000);
const limit = 50;
const deepPage = Math.ceil(size / 1_000);
// No dispatcher runs, so nothing is sent.
const nowhere = { url: "http://127.0.0.1" };

async function withSeeded(subscribe, mix, measure) {
  const server = await startPrivateServer({ durable: true });
  try {
    const weave = await startInstallation({ dispatcher: false, serverUrl: server.url });
    try {
      const subscriptions = await subscribe(weave);
      await seedHistory(weave.db, subscriptions, size, mix);
      await runOnce(weave.db.adminUrl, "analyze", "checkpoint");
      await measure(weave, subscriptions);
    } finally {
      await weave.stop();
    }
  } finally {
    await server.stop();
  }
}

/** One large customer with four subscriptions takes four deliveries in five; a hundred small ones share the rest. */
async function subscribeCustomers(weave) {
  const large = [];
  for (const name of ["orders", "billing", "audit", "crm"])
    large.push(await weave.subscribeByUrl(nowhere, { name }));
  const small = Array.from({ length: 101 }, (_, n) => ({
    project: `cus_${n}`,
    environment: "live",
    name: "main",
    url: nowhere.url,
    event_types: ["*"],
  }));
  await weave.ok("POST", `${weave.T}/subscriptions/import`, { subscriptions: small });
  const imported = await weave.db.sql("select id from weave.revisions where name = 'main'");
  return imported.flatMap((one) => [...large, one]);
}

async function comparePages(weave, [orders]) {
  const [middle] = await weave.db.sql(
    "select event_id, weave.id_time(id) as at from weave.deliveries where revision_id = $1 order by id offset $2 limit 1",
    [orders.id, Math.floor(size / 10)],
  );
  const queries = [
    {},
    ...["pending", "leased", "retry", "delivered", "incident"].map((status) => ({ status })),
    { closed: false },
    { code: "RECEIVER_FAILURE" },
    { subscription_id: orders.id },
    { event_id: middle.event_id },
    { event_type: "order.paid" },
    { event_type: "order.imported" },
    { since: middle.at },
    { until: middle.at },
  ];
  const rows = [];
  for (const [where, base, environmentId] of [
    ["environment", weave.E, weave.environment_id],
    ["tenant", weave.T, null],
  ]) {
    for (const query of queries) {
      const scope = { tenantId: weave.tenant_id, projectId: null, environmentId };
      const filter = { ...query, revisionIds: query.subscription_id && [query.subscription_id] };
      const examine = (page) => examinePage(weave.db, scope, filter, { limit, ...page });
      const { next_cursor: cursor } = await examine({ limit: (deepPage - 1) * limit });
      const timed = (more) => async () => {
        const started = now();
        await weave.ok(
          "GET",
          `${base}/deliveries?${new URLSearchParams(JSON.parse(JSON.stringify({ ...query, ...more })))}`,
        );
        return now() - started;
      };
      const { first, deep } = await alternate(7, {
        first: timed({}),
        ...(cursor && { deep: timed({ cursor }) }),
      });
      const [[name, value] = ["none"]] = Object.entries(query);
      rows.push({
        where,
        filter: ["status", "closed", "event_type"].includes(name) ? `${name}=${value}` : name,
        "page 1, ms": Number(median(first).toFixed(1)),
        "rows read": (await examine({})).rowsRead,
        ...(cursor && {
          [`page ${whole(deepPage)}, ms`]: Number(median(deep).toFixed(1)),
          "rows read there": (await examine({ cursor })).rowsRead,
        }),
      });
    }
  }
  console.log(`${whole(size)} deliveries, ${limit} a page, medians of 7 requests`);
  console.table(rows);
}

export default () => withSeeded(subscribeCustomers, ordinaryMix, comparePages);
