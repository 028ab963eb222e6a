// SQL, TypeScript and HTTP take the same keys and data, and store the same text.
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { context, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { emit, rawJson } from "@weave-outbox/emit";
import { describe, expect, onTestFinished, test } from "vitest";
import { openTransaction, sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });

const refusals = {
  WV422: "WV-VALIDATION",
  WV409: "WV-IDEMPOTENCY-CONFLICT",
  // PostgreSQL has no text that is not valid UTF-8, or that holds NUL.
  "22021": "WV-VALIDATION",
};

/** The bytes that a driver which does not repair text would send. */
const bytesOf = (key?: string) => (key?.isWellFormed() === false ? Buffer.from("eda080", "hex") : key);

/** Each emits data given as text, and returns the event's id or the code of the refusal. */
const routes = {
  SQL: ({ data, idempotency_key, ordering_key, tags, traceparent }) =>
    weave.db
      .sql("select weave.emit($1, 'a.b', $2, $3, $4, tags => $5, traceparent => $6) as id", [
        weave.scope,
        data,
        bytesOf(idempotency_key),
        bytesOf(ordering_key),
        tags,
        traceparent,
      ])
      .then(
        ([{ id }]) => id,
        ({ code }) => refusals[code] ?? code,
      ),

  async TypeScript({ data, idempotency_key: idempotencyKey, ordering_key: orderingKey, ...more }) {
    const tx = await openTransaction(weave.db);
    return emit(tx, {
      scope: weave.scope,
      type: "a.b",
      data: rawJson(data),
      idempotencyKey,
      orderingKey,
      ...more,
    })
      .catch(({ code }) => code)
      .finally(() => tx.query("commit"));
  },

  async HTTP({ data, ...keys }) {
    const request = JSON.stringify({ type: "a.b", ...keys }).replace("{", () => `{"data":${data},`);
    const { body } = await weave.request("POST", `${weave.E}/events`, request);
    return body.id ?? body.code;
  },
};

const stored = (id: string) => weave.db.sql("select * from weave.events where id = $1", [id]);

async function byEveryRoute(event) {
  const results = [];
  for (const send of Object.values(routes)) results.push(await send(event));
  return results;
}

describe.each(["idempotency_key", "ordering_key"])("%s", (field) => {
  test.each([
    ["control characters", "a\tb\r\n\x01\x1b\x7f\u0085"],
    ["spaces around it", " k "],
    ["only a space", " "],
    ["what an array literal would escape", '{"NULL",\\}'],
    ["255 characters of four bytes", "😀".repeat(255)],
  ])("is kept exactly with %s", async (_, key) => {
    const ids = await byEveryRoute({ data: "{}", [field]: key });
    expect(new Set(ids).size).toBe(field === "idempotency_key" ? 1 : 3);
    for (const id of ids) expect(await stored(id)).toMatchObject([{ [field]: key }]);
  });

  test.each([
    ["nothing", ""],
    ["256 characters", "k".repeat(256)],
    ["256 characters of four bytes", "😀".repeat(256)],
    ["NUL", "a\0b"],
    ["a lone surrogate", "\ud800"],
  ])("is refused with %s", async (_, key) => {
    expect(await byEveryRoute({ data: "{}", [field]: key })).toEqual(Array(3).fill("WV-VALIDATION"));
  });
});

describe.each(Object.entries(routes))("data first sent by %s", (_, send) => {
  test.each([
    ["an object", '{ "a" : 1.0 }'],
    ["a string with spaces at its ends", '" é\u00a0 "'],
    ["a number", "1e2"],
    ["1 MiB", `"${"x".repeat(2 ** 20 - 2)}"`],
  ])("loses only the white space around %s", async (_, data) => {
    const idempotency_key = randomUUID();
    const id = await send({ data: ` \r\n\t${data}\t \r\n`, idempotency_key });
    expect(await stored(id)).toMatchObject([{ data }]);
    for (const again of [data, `${data}\n`]) {
      expect(await byEveryRoute({ data: again, idempotency_key })).toEqual([id, id, id]);
    }
  });

  test("conflicts with other white space inside it", async () => {
    const idempotency_key = randomUUID();
    await send({ data: "[1]", idempotency_key });
    expect(await byEveryRoute({ data: "[ 1]", idempotency_key })).toEqual(
      Array(3).fill("WV-IDEMPOTENCY-CONFLICT"),
    );
  });
});

test("an event that was stored with white space around its data still matches its key", async () => {
  const idempotency_key = randomUUID();
  const id = await routes.SQL({ data: "[1]", idempotency_key });
  await weave.db.sql("update weave.events set data = $2 where id = $1", [id, " [1]\n"]);
  for (const data of [" [1]\n", "[1]"]) {
    expect(await byEveryRoute({ data, idempotency_key })).toEqual([id, id, id]);
  }
});

describe("tags", () => {
  const indexed = (id: string) =>
    weave.db.sql("select tag from weave.event_tags where event_id = $1 order by tag", [id]);

  test.each([
    ["ten", [..."0123456789"], [..."0123456789"]],
    ["repeats, in any order", ["b", "B", "a", "b"], ["B", "a", "b"]],
    ["what an array literal would escape", [" ", "NULL", '{"a",\\}'], [" ", "NULL", '{"a",\\}']],
    ["255 characters of four bytes", ["😀".repeat(255)], ["😀".repeat(255)]],
    ["none", [], null],
  ])("are kept and indexed: %s", async (_, tags, kept) => {
    for (const id of await byEveryRoute({ data: "{}", tags })) {
      expect(await stored(id)).toMatchObject([{ tags: kept }]);
      expect((await indexed(id)).map(({ tag }) => tag)).toEqual(kept ?? []);
    }
  });

  test.each([
    ["eleven", [..."0123456789a"]],
    ["an empty one", ["a", ""]],
    ["a null", ["a", null]],
    ["256 characters", ["k".repeat(256)]],
    ["NUL", ["a\0b"]],
    ["a list of lists", [["a"], ["b"]]],
  ])("are refused: %s", async (_, tags) => {
    expect(await byEveryRoute({ data: "{}", tags })).toEqual(Array(3).fill("WV-VALIDATION"));
  });

  test("belong to the content that a key stands for, in any order", async () => {
    const event = { data: "{}", idempotency_key: randomUUID() };
    const id = await routes.SQL({ ...event, tags: ["a", "b"] });
    expect(await byEveryRoute({ ...event, tags: ["b", "a", "a"] })).toEqual([id, id, id]);
    for (const tags of [["a"], undefined]) {
      expect(await byEveryRoute({ ...event, tags })).toEqual(Array(3).fill("WV-IDEMPOTENCY-CONFLICT"));
    }
  });
});

describe("a traceparent", () => {
  const [traceId, spanId] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
  const valid = `00-${traceId}-${spanId}-01`;
  const traceparentOf = async (id: string) => (await stored(id))[0].traceparent;

  test.each([
    [valid, valid],
    [` ${valid}\t`, valid],
    [`cc-${traceId}-${spanId}-01-later-fields`, valid],
    [`${valid}-more`, null],
    [`ff-${traceId}-${spanId}-01`, null],
    [`00-${"0".repeat(32)}-${spanId}-01`, null],
    [`00-${traceId}-${"0".repeat(16)}-01`, null],
    [valid.toUpperCase(), null],
    [`${valid}\n`, null],
    ["", null],
    [42, null],
  ])("%j is stored as %s", async (traceparent, kept) => {
    for (const id of await byEveryRoute({ data: "{}", traceparent }))
      expect(await traceparentOf(id)).toBe(kept);
  });

  test("that PostgreSQL could not take is ignored too", async () => {
    for (const send of [routes.TypeScript, routes.HTTP]) {
      expect(await traceparentOf(await send({ data: "{}", traceparent: "a\0b" }))).toBeNull();
    }
  });

  test("of a repeat changes nothing", async () => {
    const event = { data: "{}", idempotency_key: randomUUID() };
    const id = await routes.SQL({ ...event, traceparent: valid });
    expect(await byEveryRoute({ ...event, traceparent: valid.replace("4bf", "aaa") })).toEqual([id, id, id]);
    expect(await traceparentOf(id)).toBe(valid);
  });

  test("in the header serves each event that has none of its own", async () => {
    const own = valid.replace("4bf", "aaa");
    const events = [{}, { traceparent: own }].map((more) => ({ type: "a.b", data: {}, ...more }));
    const response = await fetch(`${weave.url}${weave.E}/events/batch`, {
      method: "POST",
      headers: {
        authorization: `Bearer ${weave.token}`,
        "content-type": "application/json",
        traceparent: valid,
      },
      body: JSON.stringify({ events }),
    });
    const accepted = (await response.json()).events;
    expect(await Promise.all(accepted.map(({ id }) => traceparentOf(id)))).toEqual([valid, own]);
  });

  test("in TypeScript is the active OpenTelemetry span's, unless it is given", async () => {
    const storage = new AsyncLocalStorage();
    context.setGlobalContextManager({
      active: () => storage.getStore() ?? ROOT_CONTEXT,
      with: (active, work) => storage.run(active, work),
      disable: () => storage.disable(),
    });
    onTestFinished(() => context.disable());
    const inSpan = trace.setSpanContext(context.active(), { traceId, spanId, traceFlags: 1 });
    const send = (more = {}) => routes.TypeScript({ data: "{}", ...more }).then(traceparentOf);
    expect(await context.with(inSpan, send)).toBe(valid);
    expect(await context.with(inSpan, () => send({ traceparent: null }))).toBeNull();
    expect(await send()).toBeNull();
  });
});
