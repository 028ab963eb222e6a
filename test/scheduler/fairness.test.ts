import { expect, test } from "vitest";
import { acknowledges, hangs, limits, rejects, Simulation } from "./simulation.ts";

const endless = { backlog: Infinity };
const crowd = (world, count, receiver, options = endless) =>
  Array.from({ length: count }, () => world.subscribe(receiver, options));
const total = (subscriptions, read) =>
  subscriptions.reduce((sum, subscription) => sum + read(subscription), 0);
const sent = (subscriptions) => total(subscriptions, ({ sentAt }) => sentAt.length);
const inFlight = (subscriptions) => total(subscriptions, (subscription) => subscription.inFlight);

/** One that the scheduler has seen respond. */
function known(world, receiver) {
  const subscription = world.subscribe(receiver, { backlog: 1 });
  world.runFor(100);
  return subscription;
}

test("slots are shared among tenants, then environments, then subscriptions", () => {
  const world = new Simulation({ maxInFlight: 16, claimsPerTurn: 1 });
  const place = (tenantId, environmentId, count) =>
    crowd(world, count, acknowledges(20), { ...endless, tenantId, environmentId });
  const [small, few, many] = [place("a", "live", 3), place("b", "live", 2), place("b", "test", 50)];
  world.runFor(10_000);
  const all = sent([...small, ...few, ...many]);
  expect(sent(small) / all).toBeCloseTo(1 / 2, 1);
  expect(sent(few) / all).toBeCloseTo(1 / 4, 1);
  for (const one of many) expect(sent([one]) / sent(many)).toBeCloseTo(1 / 50, 2);
});

test("a slow receiver with an endless backlog leaves room for another", () => {
  const world = new Simulation();
  const busy = world.subscribe(acknowledges(900), endless);
  world.runFor(15_000);
  expect(busy.mostInFlight).toBe(768);
  expect(world.waitOfOne(world.subscribe(acknowledges(5)))).toBe(1);
});

test("large events leave bytes for another", () => {
  const world = new Simulation();
  const busy = world.subscribe(acknowledges(900), { ...endless, bytes: 1_000_000 });
  world.runFor(10_000);
  expect(busy.mostInFlight).toBe(24);
  expect(world.waitOfOne(world.subscribe(acknowledges(5)))).toBe(1);
});

test.each([
  ["acknowledges", acknowledges(5)],
  ["promptly returns 400", rejects(400, 5)],
  ["promptly returns 500", rejects(500, 5)],
])("a receiver that %s never waits for 2,000 that hang", (_, receiver) => {
  const world = new Simulation();
  const prompt = known(world, receiver);
  const hanging = crowd(world, 2_000, hangs);
  for (let n = 0; n < 100; n++) {
    expect(world.waitOfOne(prompt)).toBe(1);
    expect(inFlight(hanging)).toBeLessThanOrEqual((3 / 4) * limits.maxInFlight);
    world.runFor(200);
  }
});

test.each([
  ["hang", hangs],
  ["return 504 after four seconds", rejects(504, 4_000)],
])(
  "once 2,000 receivers are known to %s, they share half of the slots, and a new one is served at once",
  (_, receiver) => {
    const world = new Simulation();
    const suspects = crowd(world, 2_000, receiver);
    world.runFor(40_000);
    expect(suspects.filter(({ sentAt }) => sentAt.length < 2)).toEqual([]);
    expect(inFlight(suspects)).toBeLessThanOrEqual(limits.maxInFlight / 2);
    expect(world.waitOfOne(world.subscribe(acknowledges(5)))).toBe(1);
  },
);

test("a crowd of unknown receivers gets one send each, a few to a claim", () => {
  const world = new Simulation();
  const hanging = crowd(world, 100, hangs);
  world.runFor(4_000);
  expect(hanging.map(({ inFlight }) => inFlight)).toEqual(Array(100).fill(1));
  expect(Math.max(...world.claims.map((turns) => turns.length))).toBe(16);
});

test("receivers that begin to hang together do not keep reconnecting together", () => {
  const world = new Simulation();
  const hanging = crowd(world, 100, hangs);
  world.runFor(8_000);
  const secondTries = hanging.map(({ sentAt }) => sentAt[1]);
  expect(Math.max(...secondTries) - Math.min(...secondTries)).toBeGreaterThan(500);
});

test("a receiver that has begun to hang is suspect before its first timeout", () => {
  const world = new Simulation();
  const subscription = known(world, acknowledges(5));
  subscription.receiver = hangs;
  subscription.emit();
  world.runFor(500);
  expect(subscription.lane.standing(world.now)).toBe("answering");
  world.runFor(1_000);
  expect(subscription.lane.standing(world.now)).toBe("suspect");
});

test("one timeout does not reduce a receiver that has just answered to a silent one's share", () => {
  const world = new Simulation();
  crowd(world, 100, hangs);
  const subscription = known(world, acknowledges(5));
  subscription.receiver = () => ({ ...hangs(), durationMs: 500 });
  subscription.emit();
  world.runFor(600);
  subscription.emit(10);
  world.runFor(10);
  expect(subscription.inFlight).toBe(4);
});
