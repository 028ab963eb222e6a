import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  dataText,
  JsonDepthError,
  parseKeepingData,
  RawJson,
  rawJson,
  stringifyKeepingData,
} from "./index.ts";

const runs = { seed: 20_261_020, numRuns: 400 };
const space = fc.constantFrom("", "", " ", "\t", "\r\n");
const key = fc.constantFrom('"data"', '"d\\u0061ta"', '"10"', '"2"', '"events"', '"}"', '"__proto__"');
const scalar = fc.oneof(
  fc.constantFrom("1.0", "-0", "1E+400", "1152921506151679042", "null", "true", '"\\u0000"', '"\\ud800"'),
  fc.constantFrom('"\\\\"', '"\\"data\\":["', '"// /*"', '"\u2028\u00a0"'),
  fc.string({ unit: "grapheme" }).map((text) => JSON.stringify(text)),
);

/** JSON as people write it, which JSON.stringify would not give back. */
const { value: jsonText } = fc.letrec<{ value: string }>((tie) => {
  const padded = fc.tuple(space, tie("value"), space).map((parts) => parts.join(""));
  const member = fc.tuple(key, padded).map((parts) => parts.join(":"));
  return {
    value: fc.oneof(
      { maxDepth: 4 },
      scalar,
      fc.array(padded, { maxLength: 3 }).map((items) => `[${items}]`),
      fc.array(member, { maxLength: 3 }).map((members) => `{${members}}`),
    ),
  };
});

const nested = (levels: number) => "[".repeat(levels) + "]".repeat(levels);

function outcome(parse: (text: string) => unknown, text: string) {
  try {
    return JSON.parse(stringifyKeepingData(parse(text)), (_, value) =>
      typeof value === "number" && !Number.isFinite(value) ? null : value === 0 ? 0 : value,
    );
  } catch (error) {
    return error;
  }
}

describe("parseKeepingData", () => {
  test("keeps the text of an event's data", () => {
    fc.assert(
      fc.property(jsonText, space, (data, gap) => {
        const parsed = parseKeepingData(`{"type":"data",${gap}"data"${gap}:${gap}${data}${gap},"n":1}`);
        expect(parsed).toEqual({ type: "data", data: new RawJson(data), n: 1 });
      }),
      runs,
    );
  });

  test("a batch is written back as it was read", () => {
    fc.assert(
      fc.property(fc.array(jsonText, { maxLength: 4 }), (texts) => {
        const batch = `{"events":[${texts.map((data) => `{"data":${data},"type":"a"}`)}]}`;
        expect(stringifyKeepingData(parseKeepingData(batch))).toBe(batch);
      }),
      runs,
    );
  });

  test("accepts, means and refuses what JSON.parse does, also after a random edit", () => {
    const edit = fc.constantFrom("", ",", ":", "}", "]", "{", '"', "0", ".5", " ", "/**/", "\\", "\u00a0");
    fc.assert(
      fc.property(jsonText, jsonText, fc.nat(), fc.nat(2), edit, (first, second, position, cut, insert) => {
        const whole = `{"data":${first},"events":[{"data":${second}},${first}]}`;
        const at = position % whole.length;
        const text = (whole.slice(0, at) + insert + whole.slice(at + cut)).toWellFormed();
        expect(outcome(parseKeepingData, text)).toEqual(outcome(JSON.parse, text));
      }),
      { ...runs, numRuns: 1_000 },
    );
  });

  test("data may be 256 levels deep, alone or in a batch, and no deeper", () => {
    for (const wrap of [
      (data: string) => `{"data":${data}}`,
      (data: string) => `{"events":[{"data":${data}}]}`,
    ]) {
      expect(stringifyKeepingData(parseKeepingData(wrap(nested(256))))).toBe(wrap(nested(256)));
      expect(() => parseKeepingData(wrap(nested(257)))).toThrow(JsonDepthError);
    }
    expect(() => parseKeepingData("[".repeat(1_000_000))).toThrow(JsonDepthError);
  });
});

test("without raw text, both writers agree with JSON.stringify", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      const data = { value, at: new Date(0), absent: undefined };
      expect(stringifyKeepingData(data)).toBe(JSON.stringify(data));
      expect(dataText(data)).toBe(JSON.stringify(data));
    }),
    runs,
  );
});

describe("dataText", () => {
  test("a string is a JSON string, and rawJson is its own text", () => {
    fc.assert(
      fc.property(jsonText, (text) => {
        expect(JSON.parse(dataText(text))).toBe(text);
        expect(dataText(rawJson(text))).toBe(text);
      }),
      runs,
    );
  });

  test.each([
    [undefined, /missing/],
    [{ total: Number.NaN }, /NaN at "total"/],
    [{ id: 1n }, /a bigint at "id"/],
    [[new Map()], /a Map/],
    [{ lines: Promise.resolve([]) }, /a Promise at "lines"/],
    [{ inner: rawJson("1.0") }, /a nested rawJson/],
  ])("refuses %o", (data, message) => expect(() => dataText(data)).toThrow(message));
});

test("rawJson refuses what is not JSON, or cannot be written in UTF-8", () => {
  expect(() => rawJson("")).toThrow(SyntaxError);
  expect(() => rawJson('1,"type":"other"')).toThrow(SyntaxError);
  expect(() => rawJson('"\ud800"')).toThrow(/lone surrogate/);
});
