import { expect, test } from "vitest";
import { isOffered } from "./portal-link.ts";

test.each([
  ["invoice.paid", "invoice.paid", true],
  ["invoice.*", "invoice.paid", true],
  ["invoice.*", "invoice.line.*", true],
  ["*", "invoice.*", true],
  ["run.transition", "run.transition", true],
  ["invoice.paid", "invoice.*", false],
  ["invoice.*", "*", false],
  ["invoice.*", "invoice", false],
  ["invoice.*", "invoices.paid", false],
  ["*", "run.transition", false],
  ["run.*", "run.transition", false],
  ["*", "weave.destination.failing", false],
])("offering %s, asking for %s: %s", (offer, wanted, expected) => {
  expect(isOffered([offer], wanted)).toBe(expected);
});
