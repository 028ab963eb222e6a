import { z } from "zod";
import { bulk, delivery } from "./deliveries.ts";
import { tag } from "./events.ts";
import { id } from "./fields.ts";

export const erasureRequest = z.strictObject({
  tag,
  ...bulk,
  as_of: bulk.as_of.describe("The `as_of` that a dry run returned. Events emitted since then are left out."),
});

export const erasedEvent = z.object({
  id,
  type: z.string(),
  deliveries: z
    .array(delivery.pick({ id: true, subscription_name: true, status: true, attempts: true }))
    .describe("The status that each of the event's deliveries had. They are erased with the event."),
});
