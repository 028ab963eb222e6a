import { z } from "zod";
import { id, pageQuery, scopeName, text, time } from "./fields.ts";

export const scopeRequest = z.strictObject({ name: scopeName });
export const scopeRecord = z.object({ id, name: z.string(), created_at: time });
export const projectQuery = pageQuery.extend({
  search: text(200)
    .optional()
    .describe("The start of a name, in any case. The list is then in order of name."),
});
export const listedProject = scopeRecord.extend({
  environments: z
    .array(scopeRecord.pick({ id: true, name: true }))
    .describe("Those that the caller may see, by name."),
});
export const deletedScope = z.object({ id, name: z.string(), deleted_at: time });
