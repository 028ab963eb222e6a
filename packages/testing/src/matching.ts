/** What `expect.any(String)` and its kin are, in vitest and in jest. */
interface AsymmetricMatcher {
  asymmetricMatch(actual: unknown): boolean;
}

/** One place at which a value is not what was expected. */
export interface Difference {
  path: string;
  actual: unknown;
  expected: unknown;
}

export const isMatcher = (value: unknown): value is AsymmetricMatcher =>
  typeof (value as AsymmetricMatcher | null)?.asymmetricMatch === "function";

/** By its tag, since jest runs tests in another realm, where prototypes differ. */
const isRecord = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === "[object Object]";

/** Compares parsed JSON with what a test expects. An object may have further fields, and an array may not. */
export function differences(actual: unknown, given: unknown, path: string): Difference[] {
  if (isMatcher(given)) return given.asymmetricMatch(actual) ? [] : [{ path, actual, expected: given }];
  // A Date was emitted as its text.
  const expected = (given as { toJSON?(): unknown } | null)?.toJSON?.() ?? given;
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length) {
    return expected.flatMap((item, n) => differences(actual[n], item, `${path}[${n}]`));
  }
  if (isRecord(expected) && isRecord(actual)) {
    return Object.entries(expected).flatMap(([key, value]) =>
      differences(Object.hasOwn(actual, key) ? actual[key] : undefined, value, `${path}.${key}`),
    );
  }
  return actual === expected ? [] : [{ path, actual, expected }];
}
