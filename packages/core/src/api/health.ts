import { z } from "zod";
import { count, id, time } from "./fields.ts";

export const subscriptionHealth = z.object({
  name: z.string(),
  state: z.enum(["healthy", "degraded", "failing", "blocked", "paused", "disabled"]),
  destination_id: id,
  subscription_id: id,
  project_id: id,
  environment_id: id,
  pause_reason: z.enum(["operator", "gone", "dispatch"]).nullable(),
  failing_since: time.nullable(),
  next_probe_at: time.nullable().describe("Set while the breaker is open."),
  last_attempt_at: time.nullable().describe("Null if nothing has been tried yet."),
  backlog: count,
  oldest_age_seconds: z.number().nullable(),
  open_incidents: count,
  blocked_keys: count.describe("Ordering keys held up by an open incident."),
  recent_attempts: count.describe("In the last 15 minutes, as are the next two."),
  success_rate: z.number().nullable(),
  mean_latency_ms: z.number().nullable(),
});
