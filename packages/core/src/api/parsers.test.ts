import fc from "fast-check";
import { expect, test } from "vitest";
import { numberedPageQuery, pageQuery, scopeName, typedTime } from "./fields.ts";
import { importEntry, requestTarget } from "./index.ts";

const runs = { seed: 1, numRuns: 500 };
const madeOf = (...pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 8 });
const twoDigits = (n: number) => `${n}`.padStart(2, "0");

test("every way to type a time with its zone gives the same instant, and none without it is taken", () => {
  const minutes = fc.integer({ min: 0, max: 100 * 525_600 });
  const zone = fc.record({
    sign: fc.constantFrom(1, -1),
    hours: fc.nat(14),
    minutes: fc.constantFrom(0, 30, 45),
  });
  const style = fc.record({
    separator: fc.constantFrom("T", "t", " "),
    seconds: fc.constantFrom("", ":00", ":00.000", ":00.000000"),
    shortZone: fc.boolean(),
  });
  fc.assert(
    fc.property(minutes, zone, style, (at, { sign, hours, minutes }, { separator, seconds, shortZone }) => {
      const clock = new Date((at + sign * (60 * hours + minutes)) * 60_000).toISOString();
      const local = clock.slice(0, 16).replace("T", separator) + seconds;
      const zoneMinutes = shortZone && minutes === 0 ? "" : `:${twoDigits(minutes)}`;
      const typed = ` ${local}${sign < 0 ? "-" : "+"}${twoDigits(hours)}${zoneMinutes}\r\n`;
      expect(typedTime.parse(typed)).toEqual(new Date(at * 60_000));
      expect(typedTime.safeParse(local).success).toBe(false);
    }),
    runs,
  );
});

test("a date is midnight in UTC, and a day that its month lacks is refused", () => {
  const day = fc.tuple(
    fc.integer({ min: 1970, max: 2200 }),
    fc.nat(13),
    fc.constantFrom(0, 1, 28, 29, 30, 31, 32),
  );
  fc.assert(
    fc.property(day, ([year, month, date]) => {
      const midnight = new Date(Date.UTC(year, month - 1, date));
      const exists = midnight.getUTCMonth() === month - 1 && midnight.getUTCDate() === date;
      const { data } = typedTime.safeParse(`${year}-${twoDigits(month)}-${twoDigits(date)}`);
      expect(data).toEqual(exists ? midnight : undefined);
    }),
    runs,
  );
});

test("a cursor is taken as it was given out, and not with a character more", () => {
  const extra = fc.constantFrom("-", " ", "\n", "\0", "'", ".", "x", "٣");
  fc.assert(
    fc.property(
      fc.uuid(),
      fc.nat(999_999_999).map(String),
      extra,
      fc.nat(36),
      (id, number, character, at) => {
        for (const [query, cursor] of [
          [pageQuery, id],
          [numberedPageQuery, number],
        ] as const) {
          expect(query.parse({ cursor }).cursor).toBe(cursor);
          expect(
            query.safeParse({ cursor: cursor.slice(0, at) + character + cursor.slice(at) }).success,
          ).toBe(false);
        }
      },
    ),
    runs,
  );
});

test("a scope's name stays one segment of a URL", () => {
  fc.assert(
    fc.property(madeOf("a", ".", "/", "\\", "%2e", "?", "#", " ", "é", "😀", "\ud83d"), (name) => {
      fc.pre(scopeName.safeParse(name).success);
      const { pathname } = new URL(`http://api/tenants/${encodeURIComponent(name)}/projects`);
      expect(decodeURIComponent(pathname).split("/")).toEqual(["", "tenants", name, "projects"]);
    }),
    runs,
  );
});

test("every valid URL is taken, and sent to the host, path and query that a browser would see in it", () => {
  const host = fc.constantFrom("example.com", "Example.com:8443", "[::1]");
  const rest = madeOf(
    "/",
    "/",
    "a",
    "..",
    "%2e%2E",
    "%2f",
    "%5c",
    "%3f",
    "%0a",
    "?",
    "#",
    "@",
    "\\",
    " ",
    "\t",
  );
  fc.assert(
    fc.property(host, rest, (host, rest) => {
      const typed = `https://${host}${rest}`;
      fc.pre(URL.canParse(typed) && !new URL(typed).username);
      const saved = importEntry.shape.url.parse(typed);
      expect(new URL(saved).origin + requestTarget(saved)).toBe(new URL(typed).href.split("#")[0]);
    }),
    runs,
  );
});
