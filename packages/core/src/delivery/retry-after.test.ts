import fc from "fast-check";
import { expect, test } from "vitest";
import { parseRetryAfterMs } from "./retry-policy.ts";

const runs = { seed: 1, numRuns: 500 };
const now = Date.UTC(2026, 9, 20);

/** The three forms of an HTTP date: IMF-fixdate, RFC 850 and asctime. */
function httpDates(date: Date): string[] {
  const [weekday, day, month, year, time] = date.toUTCString().replace(",", "").split(" ");
  const longWeekday = date.toLocaleDateString("en", { weekday: "long", timeZone: "UTC" });
  return [
    date.toUTCString(),
    `${longWeekday}, ${day}-${month}-${year.slice(2)} ${time} GMT`,
    `${weekday} ${month} ${day.replace(/^0/, " ")} ${time} ${year}`,
  ];
}

test("seconds and each form of date ask for the same wait, and the past for none", () => {
  fc.assert(
    fc.property(fc.integer({ min: -1e8, max: 1e8 }), (seconds) => {
      for (const header of [`${seconds}`, ...httpDates(new Date(now + seconds * 1000))]) {
        expect(parseRetryAfterMs(` ${header} `, now), header).toBe(Math.max(0, seconds * 1000));
      }
    }),
    runs,
  );
});

test("no header gives a wait that is negative or not a number", () => {
  const pieces = fc.constantFrom("Mon", ", ", " ", "-", "1", "99", "Oct", ":", "GMT", ".", "e");
  fc.assert(
    fc.property(fc.string({ unit: pieces }), (header) => {
      expect(parseRetryAfterMs(header, now)).toBeGreaterThanOrEqual(0);
    }),
    runs,
  );
});
