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
