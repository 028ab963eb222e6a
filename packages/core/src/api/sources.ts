// The records behind the built-in events.
import { z } from "zod";
import { runStatuses } from "../built-in-events.ts";
import { id, name, oneOf, time } from "./fields.ts";

export const transitionRequest = z.strictObject({
  status: oneOf(runStatuses),
  sequence: z
    .int()
    .min(0)
    .max(999_999_999)
    .optional()
    .describe(
      "The change's sequence number within the run. If you leave it out, a new status gets the next number.",
    ),
});
export const transition = z.object({
  run_id: id,
  sequence: z.int(),
  status: z.enum(runStatuses),
  event_id: id,
  created_at: time,
});

export const definitionRequest = z.strictObject({
  kind: name.toLowerCase(),
  name,
  version: z
    .string()
    .max(64)
    .regex(/^[A-Za-z0-9][A-Za-z0-9_.+-]*$/, "must be a version, such as 1.0.0"),
  digest: z
    .string()
    .max(200)
    .regex(/^[A-Za-z0-9:+/=_-]+$/, "must be a digest, such as sha256:9f86d0"),
});
export const definition = z.object({
  id,
  kind: z.string(),
  name: z.string(),
  version: z.string(),
  digest: z.string(),
  event_id: id,
  created_at: time,
});

export const activationRequest = z.strictObject({ version_id: id });
export const activation = z.object({
  id,
  version_id: id,
  revision: z.int(),
  event_id: id.describe("The event of its latest change."),
  created_at: time,
  retired_at: time.nullable(),
});
