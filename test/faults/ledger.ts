import { appendFileSync, createReadStream } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";

/** What the harness saw for itself, by table. It is kept in files, out of the faults' reach. */
const columns = {
  // `outcome` is acknowledged, rolled back, raced (its rollback) or unknown.
  batches: "batch integer, size integer, outcome text, by_sql boolean",
  emits: "batch integer, n integer, event_id uuid, subscription text, ordering_key text",
  requests: `arrival integer, subscription text, event_id uuid, attempt_id uuid, batch integer, n integer,
             digest text, signed boolean, status integer`,
  // No lease taken after `barrier` may lead to a request.
  revocations: "subscription_id uuid, barrier timestamptz",
  // Manual retries that were not refused.
  retries: "delivery_id uuid",
  resends: "delivery_id uuid",
  // Each can give each of the subscription's incidents one more attempt.
  replays: "subscription text",
  // Events that the receiver would have accepted, and that waited too long behind ones that it rejected.
  starved: "batch integer, behind_status integer",
};

const rowsPerInsert = 20_000;

export function openLedger(folder) {
  const fileOf = (table) => path.join(folder, `${table}.ledger`);
  for (const table of Object.keys(columns)) appendFileSync(fileOf(table), "");

  return {
    /** Each row is its columns' values, in order. They are in the file when this returns. */
    write(table, rows) {
      appendFileSync(fileOf(table), rows.map((row) => `(${row.join(",")})\n`).join(""));
    },

    /** Copies the files into schema `witness`, for the checker. */
    async load(client) {
      for (const [table, definition] of Object.entries(columns)) {
        await client.query(`create unlogged table witness.${table} (${definition})`);
        const rows = [];
        const flush = () =>
          client.query(`insert into witness.${table} select * from unnest($1::witness.${table}[])`, [
            rows.splice(0),
          ]);
        for await (const row of createInterface(createReadStream(fileOf(table)))) {
          if (rows.push(row) === rowsPerInsert) await flush();
        }
        await flush();
      }
    },
  };
}
