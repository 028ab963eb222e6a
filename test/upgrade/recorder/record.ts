// Rewrites ../recording from the processes of release 0.1.0. Give it a built checkout of that release:
//   npx tsx test/upgrade/recorder/record.ts FOLDER
import { writeFileSync } from "node:fs";
import path from "node:path";
import { eventually, startReceiver } from "../../harness/index.ts";
import { startPrivateServer } from "../../harness/server.ts";
import { summarize } from "../recording.ts";
import { liveThroughHistory } from "./history.ts";

const released = await import(path.resolve(process.argv[2], "test/harness/index.ts"));
const server = await startPrivateServer();
const receiver = await startReceiver();
const weave = await released.startInstallation({ dispatcher: false, serverUrl: server.url });
const { T, P, E, db } = weave;

function section(heading, records) {
  const columns = Object.keys(records[0] ?? {});
  return [{ ...heading, columns }, ...records.map((record) => columns.map((column) => record[column]))];
}

/** Tables come in the order made, which suits their keys. */
async function readTables() {
  const tables = await db.sql(`
    select relname as table from pg_class
    where relnamespace = 'weave'::regnamespace and relkind = 'r' and relname not in ('migrations', 'heartbeats')
    order by oid`);
  for (const each of tables) {
    const rows = await db.sql(
      `select to_json(t) as row from weave.${each.table} t order by to_json(t) ->> 'id'`,
    );
    // PostgreSQL generates that column.
    each.rows = rows.map(({ row: { give_up_seconds, ...row } }) => row);
  }
  return tables;
}

async function readResponses({ tokens, run, otherScopes }, tables) {
  const lines = [];
  async function read(path, as = "admin") {
    const items = [];
    for (let cursor = ""; cursor !== null; ) {
      const query = cursor && `?cursor=${cursor}`;
      const { status, body } = await weave.request("GET", path + query, undefined, tokens[as]);
      if (!body.items) return lines.push({ path, as, status, ...(status === 200 && { body }) });
      items.push(...body.items);
      cursor = body.next_cursor;
    }
    lines.push(...section({ path, as, status: 200 }, items));
  }
  const lists = {
    "/admin": "tenants principals tokens grants dispatch",
    [T]: "projects projects/customer/environments principals tokens grants audit identity operational-events",
    [P]: "definitions",
    [E]: `subscriptions subscription-health deliveries events connections connection-source-bindings portal-links activations runs/${run}/transitions`,
  };
  for (const [scope, names] of Object.entries(lists)) {
    for (const name of names.split(" ")) await read(`${scope}/${name}`);
  }
  const rowsOf = (name) => tables.find(({ table }) => table === name).rows;
  for (const id of new Set(rowsOf("attempts").map(({ delivery_id }) => delivery_id))) {
    await read(`${E}/deliveries/${id}/attempts`);
  }
  for (const name of ["pending", "rotated"]) await read(`${E}/subscriptions/${name}/secret`);
  for (const scope of otherScopes) await read(`${scope}/deliveries`);
  for (const as of Object.keys(tokens).filter((name) => name !== "admin")) {
    for (const name of ["subscriptions", "deliveries"]) await read(`${E}/${name}`, as);
  }
  return lines;
}

/** What the release sends once every receiver is well: the backlog, and then what resuming releases. */
async function readSends() {
  receiver.handler = () => 204;
  receiver.requests.length = 0;
  await db.sql("update weave.queue set due = now() where due is not null and not blocked");
  await db.sql("update weave.flows set probe_at = now() where probe_at is not null");
  await weave.startDispatcher({ WEAVE_DISPATCH_POLL_MS: "100" });
  const waiting = `select from weave.queue join weave.flows using (tenant_id, environment_id, destination_id)
                   where not blocked and pause_reason is null`;
  async function drain() {
    await eventually(async () => (await db.sql(waiting)).length === 0);
    return receiver.requests.splice(0).map(summarize);
  }
  const backlog = await drain();
  for (const name of ["paused", "gone"]) await weave.ok("POST", `${E}/subscriptions/${name}/resume`);
  const [head] = await weave.deliveries({ subscription: "behind-incident", status: "incident" });
  await weave.ok("POST", `${E}/deliveries/${head.id}/close`);
  return [...section({ when: "started" }, backlog), ...section({ when: "released" }, await drain())];
}

/** A name for each id, so that the files can be read. The first name given is kept. */
function nameIds(tables) {
  const names = new Map();
  const name = (id, label) => names.has(id) || names.set(id, `<${label}>`);
  const revisions = tables.find(({ table }) => table === "subscriptions").rows;
  for (const { id, destination_id, binding_id, connection_id, name: called, revision, url } of revisions) {
    name(destination_id, called);
    name(id, `${called}#${revision}`);
    name(binding_id, `binding ${called}#${revision}`);
    if (url) name(connection_id, `connection ${called}#${revision}`);
  }
  for (const { table, rows } of tables) {
    const kind = table
      .replace(/^.*_|s$/g, "")
      .replace("deliverie", "delivery")
      .replace("environment", "env");
    for (const [n, { id }] of rows.entries()) if (id) name(id, `${kind} ${n + 1}`);
  }
  return names;
}

try {
  const facts = await liveThroughHistory(weave, receiver);
  // One audit record of each kind is enough.
  await db.sql(`delete from weave.audit_records
                where id not in (select distinct on (action) id from weave.audit_records order by action, id)`);
  const tables = await readTables();
  const [{ recordedAt, sequence }] = await db.sql(
    `select now() as "recordedAt", last_value::integer as sequence from weave.ordering_sequence`,
  );
  const files = {
    rows: tables.flatMap(({ table, rows }) => section({ table }, rows)),
    responses: await readResponses(facts, tables),
    sends: await readSends(),
  };
  const names = nameIds(tables);
  const write = (file, lines, edit = (text) => text) =>
    writeFileSync(
      new URL(`../recording/${file}.jsonl`, import.meta.url),
      edit(`${lines.map((line) => JSON.stringify(line)).join("\n")}\n`),
    );
  for (const [file, lines] of Object.entries(files)) {
    write(file, lines, (text) =>
      text
        .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, (id) => names.get(id) ?? id)
        .replaceAll("00000000-0000-0000-0000-000000000000", "<nil>")
        .replaceAll(receiver.url, "<receiver>"),
    );
  }
  const { tokens, secrets, retiredSecret } = facts;
  write("facts", [
    { recordedAt, sequence, masterKey: weave.settings.WEAVE_MASTER_KEY, retiredSecret },
    tokens,
    secrets,
    ...[...names].map(([id, name]) => [name, id]),
  ]);
} finally {
  await weave.stop();
  await Promise.all([receiver.stop(), server.stop()]);
}
