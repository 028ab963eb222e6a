import { z } from "zod";
import { compactJson } from "../json/keep-data.ts";
import { RawJson } from "../json/raw-json.ts";
import { eventType } from "./event-type-names.ts";
import { eventRequest, storableText } from "./events.ts";
import { cursorError, dryRun, pageQuery, time } from "./fields.ts";

export const maxEventTypes = 2_000;

/** Its text, without white space. */
function jsonText(maxKibibytes: number): z.ZodType<string, unknown> {
  const encoder = new TextEncoder();
  return z
    .custom<RawJson>((value) => value instanceof RawJson)
    .refine(({ text }) => encoder.encode(text).length <= maxKibibytes * 1024, {
      error: `must be at most ${maxKibibytes} KiB`,
      abort: true,
    })
    .transform(({ text }) => compactJson(text));
}

export const eventTypeDefinition = z.strictObject({
  name: eventRequest.shape.type,
  description: storableText.trim().max(10_000).nullish(),
  schema: jsonText(256)
    .refine((text) => /^(\{|true$|false$)/.test(text), "must be a JSON Schema, in braces")
    .nullish()
    .describe("The JSON Schema of the event's data, up to 256 KiB. It is shown, and not enforced."),
  example: jsonText(64)
    .nullish()
    .describe("The data that a test event sends, up to 64 KiB. It defaults to the schema's first example."),
  deprecated: z.boolean().default(false),
});

export const catalogueRequest = z.strictObject({
  event_types: z
    .array(eventTypeDefinition)
    .max(maxEventTypes)
    .superRefine((types, context) => {
      const seen = new Set<string>();
      for (const [index, { name }] of types.entries()) {
        if (seen.has(name))
          context.addIssue({ code: "custom", path: [index, "name"], message: `repeats ${name}` });
        seen.add(name);
      }
    })
    .describe("Each event type replaces any stored one with the same name."),
  remove_others: z.boolean().default(false).describe("Also remove every type that is not listed."),
  dry_run: dryRun,
});

export const catalogueResults = z.object({
  results: z.array(
    z.object({
      name: z.string(),
      result: z.enum(["created", "updated", "unchanged", "removed"]),
      was_deleted: z.literal(true).optional().describe("A type of this name had been deleted."),
    }),
  ),
});

export const eventTypeQuery = pageQuery.extend({
  cursor: z
    .string()
    .refine((name) => eventType.safeParse(name).success, cursorError)
    .optional(),
});

export const eventTypeSummary = z.object({
  name: z.string(),
  description: z.string().nullable(),
  deprecated: z.boolean(),
  has_example: z.boolean(),
  updated_at: time,
});

const json = z.custom<RawJson | null>();

export const describedEventType = eventTypeSummary.extend({
  schema: json.describe("A JSON Schema, or null."),
  example: json.describe("Any JSON, or null."),
});

export const testRequest = z.strictObject({
  event_type: eventType
    .optional()
    .describe("Send this type's example from the catalogue, in place of weave.test."),
});
