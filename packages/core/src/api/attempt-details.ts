import { z } from "zod";
import { attempt } from "./deliveries.ts";

const notANumber = { error: "must be an attempt's number, counted from 1" };

export const attemptQuery = z.strictObject({
  generation: z.coerce
    .number<number>(notANumber)
    .int(notANumber)
    .min(1, notANumber)
    .max(2 ** 31 - 1, notANumber)
    .optional()
    .describe("Which attempt, counted from 1. The latest by default."),
});

export const sentHeader = z.object({
  name: z.string(),
  value: z.string(),
  accuracy: z.enum(["exact", "masked", "approximate"]),
});

export const sentRequest = z
  .object({
    sent: z.enum(["yes", "no", "unknown"]).describe("Whether the request reached a receiver."),
    method: z.literal("POST"),
    url: z
      .string()
      .describe("On a reviewed connection, the origin is masked unless the caller has connection.manage."),
    headers: z
      .array(sentHeader)
      .describe("The request's headers, except Host, Connection and Content-Length."),
    body: z.string().nullable().describe("Null unless the caller may read the event."),
    curl: z
      .string()
      .nullable()
      .describe("The request as a curl command for a POSIX shell. Null when the body is null."),
    notes: z
      .array(z.string())
      .describe("Sentences that say which parts of the request could not be rebuilt exactly."),
  })
  .describe("Rebuilt from the event and the revision that the attempt used.");

export const keptResponse = z.object({
  state: z
    .enum(["kept", "not_kept", "withheld", "key_missing"])
    .describe(
      "Whether the response's body is available. It is `withheld` from a caller who may not read the event.",
    ),
  text: z
    .string()
    .nullable()
    .describe("At most the first 1 KiB of the body, with control characters escaped."),
  truncated: z.boolean().describe("Whether the body was longer than the text, or did not arrive whole."),
});

export const attemptDetails = attempt.extend({
  request: sentRequest,
  response: keptResponse.nullable().describe("Null unless the outcome is RECEIVER_FAILURE."),
});

export type SentHeader = z.infer<typeof sentHeader>;
export type SentRequest = z.infer<typeof sentRequest>;
