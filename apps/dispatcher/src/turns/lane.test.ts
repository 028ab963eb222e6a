import { expect, test } from "vitest";
import { Lane } from "./lane.ts";

test("a send that queued for a connection does not widen a window that a failure halved", () => {
  const lane = new Lane({ tenantId: "t", environmentId: "e", subscriptionId: "s" }, 0);
  const now = 0;
  lane.learn({ end: { kind: "failed", reason: "timeout" } }, now);
  lane.learn({ end: { kind: "acknowledged", status: 204 }, durationMs: 1, queuedMs: 500 }, now);
  expect(lane.window(now)).toBe(4);
});
