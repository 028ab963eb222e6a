import { z } from "zod";

// Nothing here needs escaping in JSON or in a header, and a comma can separate a list of them.
const word = "[A-Za-z0-9_\\[\\]-]+";
const words = `${word}([./: ]${word})*`;

/** weave.check_and_emit has the same rule. */
export const eventType = z
  .string()
  .max(200)
  .regex(
    new RegExp(`^${words}$`),
    "must be words of letters, digits, _ - [ and ], joined by . / : or a space, such as invoice.settled",
  );

export const eventTypePattern = z
  .string()
  .max(200)
  .regex(
    new RegExp(`^(\\*|${words}([./:]\\*)?)$`),
    "must be an event type, a prefix such as invoice.* or orders/*, or *",
  );
