import { z } from "zod";
import { delivery } from "./deliveries.ts";
import { id } from "./fields.ts";

export const erasedEvent = z.object({
  id,
  type: z.string(),
  deliveries: z
    .array(delivery.pick({ id: true, subscription_name: true, status: true, attempts: true }))
    .describe("Where each delivery stood. They are removed with the event."),
});
