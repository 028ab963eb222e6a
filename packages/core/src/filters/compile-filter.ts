// Turns a filter into a PostgreSQL jsonpath over {"data": …, "tags": […]}. In strict mode a missing field or a
// comparison across types is "unknown", which matches nothing and raises no error.

type Path = (string | number)[];

export class FilterError extends Error {
  readonly path: Path;

  constructor(path: Path, message: string) {
    super(message);
    this.path = path;
  }
}

const limits = { conditions: 100, alternativeDepth: 3, fieldDepth: 16, characters: 256 };
const comparisons: Record<string, string> = { $gt: ">", $gte: ">=", $lt: "<", $lte: "<=" };
const fieldOperators = ["$in", "$ne", "$gt", "$gte", "$lt", "$lte", "$prefix", "$exists"];
const tagOperators = ["$in", "$prefix", "$exists"];

/** Returns null for a filter with no conditions. */
export function compileFilter(filter: unknown): string | null {
  if (isObject(filter) && Object.keys(filter).length === 0) return null;
  return `strict ${new Compiler().allOf(filter, [])}`;
}

class Compiler {
  #conditions = 0;

  allOf(filter: unknown, path: Path): string {
    const entries = entriesOf(filter, path, 'must be an object with a condition, such as {"region": "eu"}');
    return joined(
      "&&",
      entries.map(([key, given]) => {
        const at = [...path, key];
        if (key === "$or") return this.#anyOf(given, at);
        if (key === "$tags") return this.#conditionsOn("$.tags[*]", tagOperators, given, at);
        return this.#conditionsOn(fieldAt(key, at), fieldOperators, given, at);
      }),
    );
  }

  #anyOf(given: unknown, path: Path): string {
    if (path.filter((step) => step === "$or").length > limits.alternativeDepth) {
      throw new FilterError(path, `is nested more than ${limits.alternativeDepth} deep. Flatten it`);
    }
    const alternatives = listOf(given, path, "must be a list of at least one filter");
    return joined(
      "||",
      alternatives.map((filter, index) => this.allOf(filter, [...path, index])),
    );
  }

  #conditionsOn(target: string, operators: string[], given: unknown, path: Path): string {
    const having = (test: string): string => `exists(${target} ? (${test}))`;
    if (!isObject(given)) return having(`@ == ${this.#literal(given, path, operators === tagOperators)}`);
    const entries = entriesOf(given, path, `must be a value, or have one of ${operators.join(", ")}`);
    return joined(
      "&&",
      entries.map(([operator, value]) => {
        const at = [...path, operator];
        if (!operators.includes(operator)) {
          const hint = operator.startsWith("$") ? "" : " Name a nested field by its dotted path.";
          throw new FilterError(at, `is not one of ${operators.join(", ")}.${hint}`);
        }
        if (operator !== "$exists")
          return having(this.#test(operator, value, at, operators === tagOperators));
        if (typeof value !== "boolean") throw new FilterError(at, "must be true or false");
        this.#count(at);
        return value ? `exists(${target})` : `(!exists(${target}) || (exists(${target})) is unknown)`;
      }),
    );
  }

  #test(operator: string, value: unknown, path: Path, isTag: boolean): string {
    if (operator === "$in") {
      const values = listOf(value, path, "must be a list of at least one value");
      return values.map((one, index) => `@ == ${this.#literal(one, [...path, index], isTag)}`).join(" || ");
    }
    const literal = this.#literal(value, path, operator === "$prefix");
    if (operator === "$prefix") return `@ starts with ${literal}`;
    if (operator === "$ne")
      return value === null ? "@ != null" : `@.type() == "${typeof value}" && @ != ${literal}`;
    if (typeof value !== "number" && typeof value !== "string")
      throw new FilterError(path, "must be a number or text");
    return `@ ${comparisons[operator]} ${literal}`;
  }

  #literal(value: unknown, path: Path, mustBeText: boolean): string {
    this.#count(path);
    if (typeof value === "string") return quoted(value, path);
    if (mustBeText) throw new FilterError(path, "must be text");
    // Beyond this, the number that was typed has already been rounded to another.
    if (typeof value === "number" && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
      throw new FilterError(path, "is too large to compare exactly. Emit and filter it as text");
    }
    if (typeof value === "number" || typeof value === "boolean" || value === null) return String(value);
    throw new FilterError(
      path,
      'must be text, a number, true, false or null. For one of several, use {"$in": […]}',
    );
  }

  #count(path: Path): void {
    if (++this.#conditions <= limits.conditions) return;
    throw new FilterError(path, `takes the filter past ${limits.conditions} values and conditions`);
  }
}

function fieldAt(key: string, path: Path): string {
  if (key.startsWith("$")) throw new FilterError(path, "is not a field, $or or $tags");
  const steps = key.split(".");
  if (steps.includes("") || steps.length > limits.fieldDepth || key.length > limits.characters) {
    const most = `${limits.fieldDepth} names and ${limits.characters} characters`;
    throw new FilterError(path, `must be a path such as customer.region, of at most ${most}`);
  }
  return ["$.data", ...steps.map((step) => quoted(step, path))].join(".");
}

function quoted(text: string, path: Path): string {
  if (text.length > limits.characters)
    throw new FilterError(path, `must have at most ${limits.characters} characters`);
  // The last two stand for what jsonb cannot hold in an event's data.
  if (!text.isWellFormed() || ["\0", "\u0001", "\uffff"].some((character) => text.includes(character))) {
    throw new FilterError(path, "must not hold U+0000, U+0001, U+FFFF or a lone surrogate");
  }
  return JSON.stringify(text);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function entriesOf(given: unknown, path: Path, fault: string): [string, unknown][] {
  if (isObject(given) && Object.keys(given).length > 0) return Object.entries(given);
  throw new FilterError(path, fault);
}

function listOf(given: unknown, path: Path, fault: string): unknown[] {
  if (Array.isArray(given) && given.length > 0) return given;
  throw new FilterError(path, fault);
}

function joined(operator: "&&" | "||", predicates: string[]): string {
  return `(${predicates.join(` ${operator} `)})`;
}
