import { z } from "zod";
import { outcomeCodes } from "../delivery/codes.ts";
import { attempt } from "./deliveries.ts";
import { count, id, oneOf, pageQuery, time } from "./fields.ts";

const states = ["healthy", "degraded", "failing", "blocked", "paused", "disabled"] as const;
const stateList = z.array(oneOf(states)).min(1);

export const healthQuery = pageQuery.extend({
  state: z
    .union([
      z.string().transform((text) => text.split(",").map((state) => state.trim())),
      z.array(z.string()),
    ])
    .pipe(stateList as z.ZodType<z.output<typeof stateList>, string[]>)
    .optional()
    .describe(`One or more of ${states.join(", ")}, separated by commas.`),
});

export const lastFailure = attempt.pick({ http_status: true, reason: true }).extend({
  code: z.enum(outcomeCodes).exclude(["ACK"]),
  at: time,
});

export const subscriptionHealth = z.object({
  name: z.string(),
  state: z.enum(states),
  destination_id: id,
  subscription_id: id,
  project_id: id,
  project_name: z.string(),
  environment_id: id,
  environment_name: z.string(),
  pause_reason: z.enum(["operator", "gone", "dispatch"]).nullable(),
  failing_since: time.nullable(),
  next_probe_at: time
    .nullable()
    .describe("Set while the circuit breaker is open, when only single test attempts are sent."),
  last_attempt_at: time.nullable().describe("Null if nothing has been tried yet."),
  last_failure: lastFailure
    .nullable()
    .describe("The last attempt that failed, even if others have succeeded since."),
  backlog: count,
  oldest_age_seconds: z.number().nullable(),
  open_incidents: count,
  blocked_keys: count.describe("How many ordering keys are blocked by an open incident."),
  recent_attempts: count.describe(
    "The number of attempts in the last 15 minutes. The success rate and mean latency cover the same period.",
  ),
  success_rate: z.number().nullable(),
  mean_latency_ms: z.number().nullable(),
});
