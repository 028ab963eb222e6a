import fc from "fast-check";
import { expect, test } from "vitest";
import { AddressPolicy } from "./address-policy.ts";

test("an IPv4 address is judged alike inside each IPv6 form that carries one", () => {
  const policy = new AddressPolicy(["10.0.0.0/9"]);
  const byte = fc.nat(255);
  const addresses = fc.tuple(fc.oneof(byte, fc.constantFrom(0, 10, 100, 127, 172, 224)), byte, byte, byte);
  fc.assert(
    fc.property(addresses, fc.boolean(), (bytes, tls) => {
      const dotted = bytes.join(".");
      const groups = Buffer.from(bytes).toString("hex").replace(/^..../, "$&:");
      for (const form of [
        `::ffff:${dotted}`,
        `::ffff:${groups}`,
        `64:ff9b::${groups}`,
        `2002:${groups}::1`,
      ]) {
        expect(policy.permits(form, tls), form).toBe(policy.permits(dotted, tls));
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
