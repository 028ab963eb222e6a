import type { z } from "zod";

const typeNames: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
};
const sizeUnits: Record<string, string> = { string: "character", array: "item" };

/** The rule that a value broke, to follow its field's name. A schema's own message comes before this one. */
export function plainRule(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined
        ? "is required"
        : `must be ${typeNames[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `must be one of ${issue.values.join(", ")}`;
    case "too_small":
      return bound(issue.inclusive ? "at least" : "more than", issue.minimum, issue.origin);
    case "too_big":
      return bound(issue.inclusive ? "at most" : "less than", issue.maximum, issue.origin);
    default:
      return undefined;
  }
}

function bound(comparison: string, limit: number | bigint, origin: string): string {
  const unit = sizeUnits[origin];
  if (!unit) return `must be ${comparison} ${limit}`;
  return `must have ${comparison} ${limit} ${unit}${limit === 1 ? "" : "s"}`;
}
