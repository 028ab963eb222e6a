import { z } from "zod";
import { delivery } from "./deliveries.ts";
import { eventSummary, place, storableText } from "./events.ts";
import { id } from "./fields.ts";

export const searchQuery = z.strictObject({
  q: storableText
    .max(2_048)
    .refine((text) => text.trim() !== "", "must not be blank")
    .describe("A customer, an id, an idempotency key, a tag or the end of one, or a URL."),
});

export const searchResults = z.object({
  customers: z.array(z.object(place)),
  subscriptions: z.array(z.object({ id, name: z.string(), url: z.string(), ...place })),
  events: z.array(eventSummary),
  deliveries: z.array(delivery.extend(place)),
  more: z
    .array(z.enum(["customers", "subscriptions", "events", "deliveries"]))
    .describe("The lists that were cut short, at 20 items."),
});
