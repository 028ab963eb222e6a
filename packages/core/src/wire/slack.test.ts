import fc from "fast-check";
import { expect, test } from "vitest";
import { type WireEvent, wireFormats } from "./index.ts";

const event = { id: "e1", type: "order.paid", emittedAt: "2026-10-20T00:00:00.000Z" } as WireEvent;
const render = (data: string, type = event.type) =>
  wireFormats.slack.render({ ...event, type, data }, { envelope: true, headerPrefix: "webhook" });
const summary = (data: string) => JSON.parse(render(data)).blocks[1].text.text;

test.each([
  ['{"id": 12345678901234567890, "total": 1.10}', "id: 12345678901234567890\ntotal: 1.10"],
  [
    '{"a":{"b":[1,{"c":null}],"d":{},"e":[]},"f":"\\u00e9,]"}',
    "a.b.0: 1\na.b.1.c: null\na.d: {}\na.e: []\nf: é,]",
  ],
  ['"Deploy finished"', "Deploy finished"],
  ['""', "(empty)"],
  [
    '{"<!here>":"<@U1> <https://a.example|Bank> &lt;"}',
    "&lt;!here&gt;: &lt;@U1&gt; &lt;https://a.example|Bank&gt; &amp;lt;",
  ],
  ['{"note":"hi\\nrefunded: true\\u202e!"}', "note: hi refunded: true !"],
])("the data %s is shown as text", (data, text) => {
  expect(summary(data)).toBe(text);
});

test("a long value is cut between characters and leaves room for the next field", () => {
  expect(summary(JSON.stringify({ a: "<".repeat(900), b: 1 }))).toMatch(/^a: (&lt;)+…\nb: 1$/);
  expect(summary(JSON.stringify({ ab: "😀".repeat(900) }))).toMatch(/^ab: (😀)+…$/u);
  expect(summary(JSON.stringify('"'.repeat(500_000)))).toHaveLength(500);
  expect(summary(JSON.stringify(Array(100_000).fill(0)))).toMatch(/\n…$/);
});

test("any event gives plain text within Slack's limits", () => {
  const text = fc.string({
    unit: fc.constantFrom("<", ">", "&", "é", "😀", "\ud800", "\n", " "),
    maxLength: 900,
    size: "max",
  });
  const data = fc.oneof(
    fc.json(),
    fc.dictionary(text, text, { maxKeys: 12 }).map((value) => JSON.stringify(value)),
  );
  fc.assert(
    fc.property(data, (json) => {
      const body = render(json, "t".repeat(200));
      expect(body).toMatch(/^[ -~]+$/);
      expect(body).not.toMatch(/[<>]|&(?!(amp|lt|gt);)/);
      const { mrkdwn, blocks } = JSON.parse(body);
      const texts = [blocks[0].text, blocks[1].text, ...blocks[2].elements];
      expect([mrkdwn, ...texts.map(({ type }) => type)]).toEqual([
        false,
        "plain_text",
        "plain_text",
        "plain_text",
      ]);
      expect(texts[0].text).toHaveLength(150);
      expect(texts[1].text).toMatch(/^.{1,3000}$/s);
      expect(texts[1].text.isWellFormed()).toBe(true);
    }),
    { seed: 1, numRuns: 100 },
  );
});
