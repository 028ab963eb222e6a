import { scopeNameSchema } from "@weave-outbox/core";
import { bootstrap } from "@weave-outbox/store";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { createDatabase } from "../harness/index.ts";

const db = await createDatabase();
afterAll(db.drop);
await bootstrap(db.url, { tenant: "acme", project: "shop", environment: "live" });

const runs = { seed: 1, numRuns: 200 };
const madeOf = (...pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 });

const depthOf = (value: unknown): number =>
  typeof value === "object" && value !== null ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;

test("nesting is measured exactly, whatever brackets, quotes and backslashes the strings hold", async () => {
  const strings = madeOf("[", "]", "{", "}", '"', "\\", "\0", "é");
  await fc.assert(
    fc.asyncProperty(
      fc.jsonValue({ stringUnit: strings, depthSize: "large" }),
      strings,
      async (inner, key) => {
        const value = [key, { [key]: inner }];
        const [measured] = await db.sql(
          "select weave.nests_deeper_than($1, $2 - 1) as reaches, weave.nests_deeper_than($1, $2) as passes",
          [JSON.stringify(value), depthOf(value)],
        );
        expect(measured).toEqual({ reaches: true, passes: false });
      },
    ),
    runs,
  );
});

test("SQL takes the scope names that the API takes, and finds each again by name and by id", async () => {
  const names = madeOf(
    "a",
    "A",
    "a",
    ".",
    ".",
    " ",
    "'",
    "%",
    "\\",
    "é",
    "😀",
    "/",
    "\n",
    "\u0085",
    "\u2028",
  );
  const find = async (scope: string, create: boolean) =>
    (await db.sql("select id, name::text from weave.find_scope($1, $2)", [scope, create]))[0];
  await fc.assert(
    fc.asyncProperty(names, async (name) => {
      const scope = `acme/shop/${name}`;
      if (!scopeNameSchema.safeParse(name).success) {
        await expect(find(scope, true)).rejects.toMatchObject({ code: "WV422" });
        return;
      }
      const made = await find(scope, true);
      expect(made.name).toBe(name);
      expect([await find(scope, false), await find(made.id.toUpperCase(), false)]).toEqual([made, made]);
    }),
    runs,
  );
});
