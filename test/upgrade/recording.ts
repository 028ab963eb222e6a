// The files in recording/ hold what release 0.1.0 stored, returned and sent: see recorder/history.ts.
// In each, an object starts a section and names its columns, and the arrays after it are its records.
// `<names>` stand for the ids that facts.jsonl lists.
import { readFileSync } from "node:fs";

const minuteMs = 60_000;
// Every retry and lease in the recording is then due, and no give-up point, overlap or portal link has ended.
const recentMs = 3 * minuteMs;

const readLines = (name, edit = (text) => text) =>
  edit(readFileSync(new URL(`./recording/${name}.jsonl`, import.meta.url), "utf8"))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The parts of a request that are the same on every attempt. */
export function summarize({ url, text, headers }) {
  const event = ["webhook-id", "svix-id", "x-weave-event-id", "event-id"]
    .map((name) => headers[name])
    .find(Boolean);
  return { path: url, event, body: text, apiKey: headers["x-api-key"] ?? null };
}

/** The recording, moved in time to end just over `ageMs` ago, with its subscriptions pointed at this receiver. */
export function readRecording(receiverUrl = "http://127.0.0.1:1", ageMs = recentMs) {
  const [facts, tokens, secrets, ...legend] = readLines("facts");
  const shiftMs = Math.floor((Date.now() - ageMs - Date.parse(facts.recordedAt)) / minuteMs) * minuteMs;
  const later = (day, separator, minute) =>
    new Date(Date.parse(`${day}T${minute}Z`) + shiftMs).toISOString().slice(0, 16).replace("T", separator);
  // These ids start with the time, from which a delivery's give-up point is counted.
  const laterId = (id) => {
    const hex = (Number.parseInt(id.slice(0, 13).replace("-", ""), 16) + shiftMs)
      .toString(16)
      .padStart(12, "0");
    return `${hex.slice(0, 8)}-${hex.slice(8)}${id.slice(13)}`;
  };
  const ids = Object.fromEntries([
    ...legend.map(([name, id]) => [
      name,
      /^<(delivery|event) /.test(name) && id[14] === "7" ? laterId(id) : id,
    ]),
    ["<nil>", "00000000-0000-0000-0000-000000000000"],
    ["<receiver>", receiverUrl],
  ]);
  const expand = (text) =>
    text
      .replace(/(\d{4}-\d\d-\d\d)([T ])(\d\d:\d\d)/g, (_, ...parts) => later(...parts))
      .replace(/<[\w #-]+>/g, (name) => ids[name]);
  function sections(name) {
    const found = [];
    for (const line of readLines(name, expand)) {
      const { columns, records } = found.at(-1) ?? {};
      if (Array.isArray(line)) records.push(Object.fromEntries(columns.map((name, n) => [name, line[n]])));
      else found.push({ ...line, records: [] });
    }
    return found;
  }
  const names = new Map(Object.entries(ids).map(([name, id]) => [id, name]));
  return {
    ...facts,
    tokens,
    secrets,
    ids,
    /** Puts the names back, so that a failure can be read. */
    named: (value) =>
      JSON.parse(JSON.stringify(value).replace(/[0-9a-f-]{36}/g, (id) => names.get(id) ?? id)),
    tables: sections("rows"),
    responses: sections("responses"),
    sends: Object.fromEntries(sections("sends").map(({ when, records }) => [when, records])),
  };
}
