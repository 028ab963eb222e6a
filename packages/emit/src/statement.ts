export type Value = string | boolean;

/** SQL in pieces, with a bound value between each two. */
export interface Statement {
  strings: string[];
  values: Value[];
  /** The names of the result's columns, all of which are text. */
  columns: string[];
}

/** A call of a procedure. Null is written out, because Prisma 8 cannot bind it. */
export function call(procedure: string, args: (Value | null)[], columns: string[]): Statement {
  const list = args.map((value) => (value === null ? "null" : "?")).join(", ");
  return {
    strings: `call ${procedure}(${list})`.split("?"),
    values: args.filter((value) => value !== null),
    columns,
  };
}

/** The statement's text, with `$1`, `$2` and so on for its values. */
export function numbered({ strings }: Statement): string {
  return strings.reduce((text, piece, n) => `${text}$${n}${piece}`);
}

/** The statement's text, as a template tag receives it. */
export function template({ strings }: Statement): TemplateStringsArray {
  return Object.assign([...strings], { raw: strings });
}
