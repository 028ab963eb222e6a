// SQL, TypeScript and HTTP take the same keys and data, and store the same text.
import { randomUUID } from "node:crypto";
import { emit, rawJson } from "@weave-outbox/emit";
import { describe, expect, test } from "vitest";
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
  SQL: ({ data, idempotency_key, ordering_key }) =>
    weave.db
      .sql("select weave.emit($1, 'a.b', $2, $3, $4) as id", [
        weave.scope,
        data,
        bytesOf(idempotency_key),
        bytesOf(ordering_key),
      ])
      .then(
        ([{ id }]) => id,
        ({ code }) => refusals[code] ?? code,
      ),

  async TypeScript({ data, idempotency_key: idempotencyKey, ordering_key: orderingKey }) {
    const tx = await openTransaction(weave.db);
    return emit(tx, { scope: weave.scope, type: "a.b", data: rawJson(data), idempotencyKey, orderingKey })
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
