import { expect, test } from "vitest";
import { acknowledges, rejects, Simulation } from "./simulation.ts";

function oneSubscription(receiver, backlog = Infinity) {
  const world = new Simulation();
  return { world, subscription: world.subscribe(receiver, { backlog }) };
}

test("with a backlog, the window starts at 8 and grows by a third with each round of acknowledgments", () => {
  const { world, subscription } = oneSubscription(acknowledges(100));
  const rounds = Array.from({ length: 5 }, (_, round) => {
    world.runFor(round === 0 ? 50 : 101);
    return subscription.inFlight;
  });
  expect(rounds[0]).toBe(8);
  for (const n of [1, 2, 3, 4]) expect(rounds[n]).toBeGreaterThanOrEqual((4 / 3) * rounds[n - 1]);
});

test("a trickle does not widen the window for a later flood", () => {
  const { world, subscription } = oneSubscription(acknowledges(10), 0);
  for (let n = 0; n < 100; n++) {
    subscription.emit();
    world.runFor(50);
  }
  subscription.emit(1_000);
  world.runFor(5);
  expect(subscription.inFlight).toBe(8);
});

test.each([
  [500, true],
  [3_000, false],
])("after a quiet spell of %i ms, it is %s that the window is still wide", (quietMs, isWide) => {
  const { world, subscription } = oneSubscription(acknowledges(100), 1_000);
  while (subscription.backlog + subscription.inFlight > 0) world.runFor(1);
  world.runFor(quietMs);
  subscription.emit(1_000);
  world.runFor(50);
  expect(subscription.inFlight > 8).toBe(isWide);
});

test.each([
  [429, 4],
  [503, 4],
  [400, 21],
])("a run of %i leaves a window of 21 at %i", (status, window) => {
  const { world, subscription } = oneSubscription(acknowledges(100));
  world.runFor(250);
  subscription.receiver = rejects(status, 100);
  world.runFor(1_000);
  expect(subscription.inFlight).toBe(window);
});

test.each([
  [30, 768],
  [200, 16],
])("sends that wait %i ms for a connection leave the window at %i", (queuedMs, most) => {
  const { world, subscription } = oneSubscription(acknowledges(10));
  world.runFor(200);
  subscription.receiver = () => ({ ...acknowledges(10)(), queuedMs });
  world.runFor(1_000);
  expect(Math.min(768, subscription.lane.window(world.now))).toBe(most);
});

test("a send that waited for a connection does not widen a window that a failure halved", () => {
  const { lane } = oneSubscription(acknowledges(1), 0).subscription;
  lane.learn({ end: { kind: "failed", reason: "timeout" } }, 0);
  lane.learn({ ...acknowledges(1)(), queuedMs: 500 }, 0);
  expect(lane.window(0)).toBe(4);
});

test.each([
  [5, 8],
  [400, 200],
])("a receiver that takes %i ms may have %i new connections awaiting a response", (ms, connections) => {
  const { world, subscription } = oneSubscription(acknowledges(ms), 1);
  world.runFor(500);
  expect(subscription.lane.mayOpen).toBe(connections);
});

test.each([
  ["quick receiver's window is refilled in large claims", 10, (size) => size > 150],
  ["slow receiver's window is kept full", 200, (size) => size < 50],
])("a %s", (_, ms, isRight) => {
  let sends = 0;
  const { world } = oneSubscription(() => acknowledges(ms + (sends++ % 37))());
  world.runFor(20 * ms + 500);
  const sizes = world.claims.slice(-20).map(([turn]) => turn.wanted);
  expect(sizes.reduce((sum, size) => sum + size) / sizes.length).toSatisfy(isRight);
});

test("a narrow window is refilled as soon as a send ends", () => {
  const durations = [2, 30, 30, 30, 30, 30, 30, 30];
  const { world, subscription } = oneSubscription(() => acknowledges(durations.shift() ?? 30)());
  world.runFor(10);
  expect(subscription.inFlight).toBe(9);
});

test("a drain resumes where it stopped, and goes back to the start once a second for late commits", () => {
  const { world } = oneSubscription(acknowledges(100));
  world.runFor(5_500);
  expect(world.claims.length).toBeGreaterThan(50);
  expect(world.claims.filter(([turn]) => turn.after === null)).toHaveLength(6);
});

test.each([
  [99_000, 0],
  [0, 1],
])("a long rest, when a survey reports a rate limit's wait of %i ms, gives %i sends", (rateWaitMs, sends) => {
  const { world, subscription } = oneSubscription(acknowledges(1), 0);
  world.scheduler.rest(subscription.lane, 100_000);
  subscription.emit();
  world.runFor(1_000);
  world.scheduler.surveyed({ ...subscription.key, silent: false, rateWaitMs });
  world.runFor(10);
  expect(subscription.sentAt).toHaveLength(sends);
});
