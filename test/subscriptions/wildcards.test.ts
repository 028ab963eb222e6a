import { isOffered } from "@weave-outbox/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });

// Words that LIKE would confuse, if _ were left a wildcard or case were ignored.
const words = (minLength) => fc.array(fc.constantFrom("a", "A", "_", "aa"), { minLength, maxLength: 2 });

test("a wildcard matches the types under its words and no other, in fan-out and in a portal link", async () => {
  await fc.assert(
    fc.asyncProperty(
      words(0),
      fc.array(words(1), { minLength: 30, maxLength: 30 }),
      async (prefix, types) => {
        const wildcard = [...prefix, "*"].join(".");
        await weave.subscribeByUrl({ url: "http://127.0.0.1" }, { name: "only", event_types: [wildcard] });
        const expected = types.map(
          (type) => type.length > prefix.length && prefix.every((word, at) => word === type[at]),
        );

        const events = types.map((type) => ({ type: type.join("."), data: {} }));
        const answer = await weave.ok("POST", `${weave.E}/events/batch`, { events });
        expect(answer.events.map(({ deliveries }) => deliveries === 1)).toEqual(expected);
        expect(events.map(({ type }) => isOffered([wildcard], type))).toEqual(expected);
      },
    ),
    { seed: 1, numRuns: 30 },
  );
});

test.each([
  ["orders/create", "orders/*"],
  ["user:created", "user:*"],
  ["Push Hook", "*"],
  ["Merge Request/opened", "Merge Request/*"],
  ["v2.account[id].updated", "v2.account[id].*"],
])("%s is emitted by SQL and HTTP, and found by name and by %s", async (type, prefix) => {
  const tenant = await weave.newTenant();
  const nearMiss = type.replace(/[/: ]|\[id\]/, ".x");
  for (const wanted of [type, prefix, nearMiss]) {
    await tenant.subscribeByUrl({ url: "http://127.0.0.1" }, { event_types: [wanted] });
  }
  expect((await tenant.emit(type)).deliveries).toBe(2);
  await tenant.emitMany(1, type);
  for (const event_type of [type, prefix]) expect(await tenant.deliveries({ event_type })).toHaveLength(4);
});

test.each(["a  b", " a", "a/", "a,b", 'a"b', "a\\b", "a*", "a%", "a\n", "é", "a./b"])(
  "SQL and HTTP both refuse the type %j",
  async (type) => {
    expect((await weave.request("POST", `${weave.E}/events`, { type, data: {} })).status).toBe(422);
    await expect(weave.emitMany(1, type)).rejects.toMatchObject({ code: "WV422" });
  },
);
