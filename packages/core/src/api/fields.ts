import { z } from "zod";

export const id = z.guid({ error: "must be a UUID" }).toLowerCase();
export const time = z.iso.datetime({ offset: true });
export const count = z.int().min(0);

/** A time as people type it. One without a zone is ambiguous, so it is refused; a bare date is UTC. */
export const typedTime = z
  .string()
  .transform((text) =>
    text
      .trim()
      .toUpperCase()
      .replace(" ", "T")
      .replace(/T(\d\d:\d\d)(?=[Z+-])/, "T$1:00")
      .replace(/(T.*[+-]\d\d)$/, "$1:00"),
  )
  .pipe(
    z.union([time, z.iso.date()], {
      error: "must be a date, or a time with a zone, such as 2026-10-20 or 2026-10-20T09:30:00Z",
    }),
  )
  .transform((text) => new Date(text));

export function text(maxLength: number): z.ZodString {
  return z
    .string()
    .min(1)
    .max(maxLength)
    .refine((value) => value.isWellFormed() && !/\p{Cc}/u.test(value), "must not hold control characters");
}

export const name = z
  .string()
  .max(128)
  .regex(/^[A-Za-z0-9][A-Za-z0-9_.-]*$/, "must start with a letter or digit, and hold only those and _ . -");

export const scopeName = text(200).refine(
  (value) => !value.includes("/") && value !== "." && value !== "..",
  "must not hold / or be . or ..",
);

/** A boolean in a body, or its spelling in a query. */
export const flag = z.union([z.boolean(), z.stringbool()], { error: "must be true or false" });
export const dryRun = z.boolean().default(false).describe("Report what would change, and change nothing.");

export const createScope = z
  .boolean()
  .optional()
  .describe(
    "Create the project and environment if they do not exist. One that was deleted is not created again.",
  );

export const cursorError = "must be the next_cursor of an earlier response";
const idCursor = z.guid({ error: cursorError }).optional();
const limit = z.coerce.number<number>().int().min(1).max(100).default(50);

export const pageQuery = z.strictObject({ limit, cursor: idCursor });
export const numberedPageQuery = z.strictObject({
  limit,
  cursor: z
    .string()
    .regex(/^\d{1,9}$/, cursorError)
    .optional(),
});

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next_cursor: z.ZodNullable<z.ZodString> }> {
  return z.object({ items: z.array(item), next_cursor: z.string().nullable() });
}

export function oneOf<const Values extends readonly [string, ...string[]]>(
  values: Values,
): z.ZodType<Values[number], Values[number]> {
  const spelled = (value: unknown): unknown =>
    values.find((known) => known.toLowerCase() === String(value).toLowerCase()) ?? value;
  return z.preprocess(spelled, z.enum(values)) as z.ZodType<Values[number], Values[number]>;
}
