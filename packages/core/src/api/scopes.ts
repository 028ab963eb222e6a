import { z } from "zod";
import { id, pageQuery, scopeName, text, time } from "./fields.ts";

export const scopeRequest = z.strictObject({ name: scopeName });
export const scopeRecord = z.object({ id, name: z.string(), created_at: time });
export const projectQuery = pageQuery.extend({
  search: text(200)
    .optional()
    .describe("Only names that start with this text, ignoring case. The list is then sorted by name."),
});
export const listedProject = scopeRecord.extend({
  environments: z
    .array(scopeRecord.pick({ id: true, name: true }))
    .describe("The environments that the caller may see, sorted by name."),
});
export const deletedScope = z.object({ id, name: z.string(), deleted_at: time });
