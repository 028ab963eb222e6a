import { z } from "zod";
import { bulk, delivery } from "./deliveries.ts";
import { tag } from "./events.ts";
import { id } from "./fields.ts";

export const erasureRequest = z.strictObject({
  tag,
  ...bulk,
  as_of: bulk.as_of.describe("A dry run's `as_of`. Leaves out what was emitted since."),
});

export const erasedEvent = z.object({
  id,
  type: z.string(),
  deliveries: z
    .array(delivery.pick({ id: true, subscription_name: true, status: true, attempts: true }))
    .describe("Where each delivery stood. They are removed with the event."),
});
