import { writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { createLogin } from "../emit/login.ts";
import { addEnvironment, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { blocksUnder, newProject, slow } from "./tools.ts";

const weave = sharedInstallation();
const traceparent = `00-${"1".repeat(32)}-${"2".repeat(16)}-01`;

/** The URL of a login that may emit and change invoices, and nothing else. */
async function applicationUrl() {
  const login = await createLogin(weave.db.adminUrl, [`weave_emitter_${weave.db.name}`]);
  onTestFinished(login.drop);
  await weave.db.sql(`
    create table if not exists invoices (id integer primary key, settled boolean);
    truncate invoices;
    insert into invoices values (1042, false);
    grant select, update on invoices to ${login.name}`);
  return login.url;
}

/** JSON.parse would round the big integer, so it is read as text. */
const parse = (text) => JSON.parse(text.replace(/(?<=:\s?)\d{20,}/, '"integer $&"'));

test.for([
  ["psycopg", "Python", "examples/python", "python with_psycopg.py", 3, 5],
  ["SQLAlchemy", "Python", "examples/python", "python with_sqlalchemy.py", 3, 7],
  ["Django", "Python", "examples/django", "python with_django.py", 1, 4],
  ["pgx", "Go", "examples/go", "go run ./recipe", 1, 7],
])("%s emits in a transaction, and nowhere else", slow, async (row, context) => {
  const [, language, recipe, command, otherWaysInside, waysOutside] = row;
  const project = newProject(context, language);
  project.copy(recipe);
  project.copy(`test/languages/${language.toLowerCase()}`);
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  await tenant.subscribeByUrl(receiver, { event_types: ["every.option", "must.*"], envelope: false });
  await tenant.ok("DELETE", (await addEnvironment(tenant, "live", "gone")).P);
  const [name] = tenant.scope.split("/");

  const { stdout } = await project.shell(command, {
    DATABASE_URL: await applicationUrl(),
    SCOPE: tenant.scope,
    NEW_SCOPE: `${name}/new/live`,
    DELETED_SCOPE: `${name}/gone/live`,
    TRACEPARENT: traceparent,
  });

  const report = JSON.parse(stdout);
  expect(report).toMatchObject({
    repeated_id: report.id,
    rolled_back_id: expect.stringMatching(/^[0-9a-f-]{36}$/),
    deleted_has_id: false,
  });
  expect(Object.values(report.outside), stdout).toEqual(Array(waysOutside).fill("NoTransactionError"));
  expect(report.bad_data).toEqual({
    NaN: "ValueError",
    infinity: "ValueError",
    ...(language === "Python" && {
      "decimal NaN": "ValueError",
      "time without a zone": "ValueError",
      set: "TypeError",
    }),
  });

  const stored = await weave.db.sql("select * from weave.events where tenant_id = $1 order by id", [
    tenant.tenant_id,
  ]);
  expect(stored.map(({ type }) => type)).toEqual([
    "every.option",
    "new.customer",
    ...Array(otherWaysInside).fill("also.inside"),
  ]);
  expect(stored[0]).toMatchObject({
    id: report.id,
    idempotency_key: "once é",
    ordering_key: "in turn",
    tags: ['a,"b"}', "order:1"],
    traceparent,
  });
  expect(stored[1]).toMatchObject({ idempotency_key: null, ordering_key: null, traceparent: null });
  expect(JSON.parse(stored[1].data)).toEqual(["text", null, "2026-10-20", "100"]);

  await tenant.until({ status: "delivered" });
  expect(receiver.requests.map(({ text }) => parse(text))).toEqual([
    {
      decimal: "12345678901234567890.10",
      uuid: "0b0e7a52-6f0c-4c56-9d0b-3f1c6f3f7a11",
      time: "2026-10-20T09:30:00.123456+02:00",
      big: `integer ${2n ** 70n + 1n}`,
      text: "é😀 ' \" \\ %s :name $1 \0",
    },
  ]);
});

test.for([
  ["psycopg", "Python", "settle.py", "python settle.py"],
  ["SQLAlchemy", "Python", "settle.py", "python settle.py"],
  ["Go with pgx", "Go", "main.go", "go run ."],
])("the docs' program for %s settles an invoice and emits", slow, async (row, context) => {
  const [heading, language, file, command] = row;
  const project = newProject(context, language);
  const [copyRecipe, program] = blocksUnder(heading);
  writeFileSync(project.path(file), program);
  await weave.db.sql("delete from weave.events where type = 'invoice.settled'");

  await project.shell(copyRecipe + command, { DATABASE_URL: await applicationUrl() });

  expect(await weave.db.sql("select settled from invoices")).toEqual([{ settled: true }]);
  const { items } = await weave.ok("GET", `${weave.E}/events`);
  expect(items).toMatchObject([{ type: "invoice.settled", data: { id: 1042 } }]);
});
