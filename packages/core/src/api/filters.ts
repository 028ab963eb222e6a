import { z } from "zod";
import { compileFilter, FilterError } from "../filters/compile-filter.ts";

export const filter = z
  .custom<Record<string, unknown>>()
  .superRefine((given, context) => {
    try {
      compileFilter(given);
    } catch (error) {
      if (!(error instanceof FilterError)) throw error;
      context.addIssue({ code: "custom", path: error.path, message: error.message });
    }
  })
  .meta({
    type: "object",
    additionalProperties: true,
    description:
      'Conditions on the data and tags of an event, such as {"region": "eu", "total": {"$gte": 100}}.',
  });
