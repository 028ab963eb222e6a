/** All that the scheduler takes from the world outside, so that a test can supply its own. */
export interface Clock {
  /** Milliseconds from any fixed start. */
  now(): number;
  after(ms: number, run: () => void): void;
  /** In [0, 1). */
  random(): number;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  after: (ms, run) => void setTimeout(run, ms).unref(),
  random: Math.random,
};
