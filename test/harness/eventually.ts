import { setTimeout as sleep } from "node:timers/promises";

/** Calls `check` until it neither throws nor answers false, and gives back its answer. */
export async function eventually(check, { timeoutMs = 20_000, intervalMs = 25 } = {}) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      const answer = await check();
      if (answer !== false) return answer;
      throw new Error(`Never came true: ${check}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(intervalMs);
  }
}
