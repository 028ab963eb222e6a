import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { sharedInstallation } from "../harness/scenario.ts";
import { openWorkspace } from "./terminal.ts";

const weave = sharedInstallation({ dispatcher: false });

const secret = `whsec_${"hunter22".repeat(4)}`;
const entry = (name) => JSON.stringify({ name, secret, url: "http://127.0.0.1/hook", event_types: ["*"] });

const names = fc.nat(20).map((n) => `name-${n}`);
const sound = names.map((name) => ({ name, text: entry(name) }));
const blank = fc.constantFrom("", " ", "\t").map((text) => ({ text }));
// One quote more or less can never be JSON.
const damaged = fc
  .tuple(names.map(entry), fc.nat(120))
  .chain(([text, at]) =>
    fc.constantFrom(
      { text: `${text.slice(0, at)}"${text.slice(at)}` },
      { text: text.replace('"whsec_', "whsec_") },
      { text: text.slice(0, 1 + (at % (text.length - 1))) },
      { text: `[${text}]` },
    ),
  );
const files = fc.record({
  lines: fc.array(fc.oneof(sound, blank, damaged), { minLength: 60, maxLength: 60 }),
  start: fc.constantFrom("", "\ufeff"),
  ending: fc.constantFrom("\n", "\r\n", "\r"),
});

test("each line is imported, passed over or refused by its number, and none is quoted", async () => {
  const { cli } = await openWorkspace(weave, onTestFinished);
  await fc.assert(
    fc.asyncProperty(files, async ({ lines, start, ending }) => {
      const stdin = start + lines.map(({ text }) => text).join(ending);
      const { stdout, stderr } = await cli.run("subscriptions import - --dry-run --output json", [], {
        stdin,
      });

      const isFirst = (name, at) => name && lines.findIndex((line) => line.name === name) === at;
      const { created, errors } = JSON.parse(stdout);
      expect(created).toBe(lines.filter(({ name }, at) => isFirst(name, at)).length);
      expect(errors.map(({ line }) => line)).toEqual(
        lines.flatMap(({ name, text }, at) => (text.trim() && !isFirst(name, at) ? [at + 1] : [])),
      );
      expect(stdout + stderr).not.toMatch(/hunt|whsec/);
    }),
    // Each run is a process, so there are few, each of many lines.
    { seed: 1, numRuns: 4, endOnFailure: true },
  );
});
