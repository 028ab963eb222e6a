import { bootstrap } from "@weave-outbox/store";
import postgres from "postgres";
import { afterAll, expect, test } from "vitest";
import { run } from "../deploy/programs.ts";
import { createDatabase } from "../harness/index.ts";
import { createLogin } from "./login.ts";

const db = await createDatabase();
await bootstrap(db.url, { tenant: "t", project: "p", environment: "e" });
const login = await createLogin(db.adminUrl, ["weave_emitter"]);
const app = postgres(login.url, { max: 1 });

afterAll(async () => {
  await app.end();
  await login.drop();
  await db.drop();
});

const typed = '{"z":1,  "a":2}';
const reordered = '{"a": 2, "z": 1}';
const stored = async (id: string) => (await db.sql("select * from weave.events where id = $1", [id]))[0];
const call = async (list: string) => (await app.unsafe(`select weave.emit(${list}) as id`))[0].id;

test.each(["", "::text", "::varchar", "::varchar(20)", "::name", "::bpchar"])(
  "with a scope and type like 'x'%s, only jsonb is taken as jsonb",
  async (cast) => {
    for (const [data, text] of [
      [`'${typed}'`, typed],
      [`'${typed}'::json`, typed],
      [`'${typed}'::jsonb`, reordered],
      ["jsonb_build_object('z', 1, 'a', 2)", reordered],
    ]) {
      for (const list of [
        `'t/p/e'${cast}, 'a.b'${cast}, ${data}`,
        `'t/p/e', 'a.b'${cast}, ${data}, null, 'k'::varchar, true`,
        `data => ${data}, type => 'a.b', scope => 't/p/e'${cast}, create_scope => true`,
        `'t/p/e'${cast}, 'a.b'${cast}, ${data}, null, null, 'true'`,
        `'t/p/e'${cast}, 'a.b'${cast}, ${data}, tags => '{t}'`,
        `'t/p/e'${cast}, 'a.b', ${data}, traceparent => 'x'${cast}`,
        `'t/p/e', 'a.b'${cast}, ${data}, null, null, false, array['t']::varchar[], null`,
      ]) {
        expect((await stored(await call(list))).data, list).toBe(text);
      }
    }
  },
);

test.each([
  "$1, $2, $3",
  "$1::varchar, $2::varchar, $3",
  "scope => $1, type => $2, data => $3, ordering_key => $4",
  "$1, $2, $3, $4, $5, $6",
  "$1, $2, $3, tags => $4",
])("a driver that prepares weave.emit(%s) is told that data is json", async (list) => {
  const { types } = await app.unsafe(`select weave.emit(${list})`, [], { simple: false }).describe();
  expect(await db.sql("select $1::oid::regtype::text as data", [types[2]])).toEqual([{ data: "json" }]);
});

test("the jsonb form passes on every argument, and has the same rules", async () => {
  const list = "'t/new/e', 'a.b', '[]'::jsonb, 'once', 'in turn', true";
  const id = await call(list);
  expect(await stored(id)).toMatchObject({ type: "a.b", idempotency_key: "once", ordering_key: "in turn" });
  expect(await call(list)).toBe(id);
  await expect(call("'t/p/e', 'not, a type', '[]'::jsonb")).rejects.toMatchObject({ code: "WV422" });
  await expect(call("'t/p/e', 'a.b', null::jsonb")).rejects.toMatchObject({ code: "WV422" });
});

test("the jsonb form passes on tags and a traceparent", async () => {
  const traceparent = `00-${"1".repeat(32)}-${"2".repeat(16)}-01`;
  const id = await call(`'t/p/e', 'a.b', '[]'::jsonb, tags => array['t'], traceparent => '${traceparent}'`);
  expect(await stored(id)).toMatchObject({ tags: ["t"], traceparent });
});

test("psycopg's Jsonb, Json and plain text each make an event", async ({ skip }) => {
  // Debian installs the module for its own Python, which may not be the first on PATH.
  const python = (script: string) => run("/usr/bin/python3", ["-c", script, login.url, typed]);
  const missing = await python("import psycopg").then(
    () => false,
    () => true,
  );
  skip(missing && process.env.CI !== "true", "sudo apt-get install --no-install-recommends python3-psycopg");

  const { stdout } = await python(`
import json, sys, psycopg
from psycopg.types.json import Json, Jsonb

url, text = sys.argv[1:]
with psycopg.connect(url) as connection:
    for data in Jsonb(json.loads(text)), Json(json.loads(text)), text:
        print(connection.execute("select weave.emit(%s, %s, %s)", ["t/p/e", "a.b", data]).fetchone()[0])
`);
  const events = await Promise.all(stdout.trim().split("\n").map(stored));
  expect(events.map(({ data }) => data)).toEqual([reordered, '{"z": 1, "a": 2}', typed]);
});
