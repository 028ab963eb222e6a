import fc from "fast-check";
import { expect, test } from "vitest";
import { parseHints } from "./subscription-key.ts";

test("hints are read in order, and damaged ones among them are dropped", () => {
  const key = fc.record({ tenantId: fc.uuid(), environmentId: fc.uuid(), subscriptionId: fc.uuid() });
  const damage = fc.option(fc.tuple(fc.nat(110), fc.constantFrom("0", "/", "-", "}", '"', " ", "\n")), {
    freq: 2,
  });
  fc.assert(
    fc.property(fc.array(fc.record({ key, damage })), (hints) => {
      const texts = hints.map(({ key, damage }) => {
        const text = `${key.tenantId}/${key.environmentId}/${key.subscriptionId}`;
        return damage ? text.slice(0, damage[0]) + damage[1] + text.slice(damage[0]) : text;
      });
      expect(parseHints(texts)).toEqual(hints.filter(({ damage }) => !damage).map(({ key }) => key));
    }),
    { seed: 1, numRuns: 200 },
  );
});
