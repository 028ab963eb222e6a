import { decide } from "@weave-outbox/core";
import { claimDeliveries, Database, findExpiredLeases, settleLeases, wakeTimers } from "@weave-outbox/store";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startInstallation } from "../harness/index.ts";

const retry = { delays_seconds: [3_600, 3_600] };
const ends = {
  ACK: { kind: "acknowledged", status: 204 },
  RECEIVER_FAILURE: { kind: "rejected", status: 500, retryAfterMs: 0 },
  DELIVERY_FAILED: { kind: "failed", reason: "reset" },
  AUTHORITY_REVOKED: { kind: "revoked" },
  unsent: { kind: "unsent", delayMs: 0 },
};
let weave;
let db;
let subscription;

beforeAll(async () => {
  weave = await startInstallation({ dispatcher: false });
  db = new Database({ url: weave.db.url, role: "dispatcher" });
  await weave.subscribe({ url: "http://127.0.0.1:9" }, { retry });
  [subscription] = await weave.db.sql(
    `select tenant_id as "tenantId", environment_id as "environmentId", id as "subscriptionId" from weave.subscriptions`,
  );
});
afterAll(async () => {
  await db.close();
  await weave.stop();
});

/** One delivery as the docs describe it, written without core's state machine. */
class Model {
  /** ready, waiting, leased, overdue, delivered or incident. */
  place = "ready";
  outcomes = [];
  limit = 3;
  code = null;
  closed = false;

  record(outcome) {
    this.outcomes.push(outcome);
    const isLast = this.outcomes.length >= this.limit;
    this.code = outcome === "ACK_UNKNOWN" && isLast ? "DELIVERY_EXHAUSTED" : outcome;
    if (outcome === "ACK") this.place = "delivered";
    else if (isLast || outcome === "AUTHORITY_REVOKED") this.place = "incident";
    else this.place = outcome === "ACK_UNKNOWN" ? "ready" : "waiting";
  }

  grantAttempt() {
    Object.assign(this, { place: "ready", limit: this.outcomes.length + 1, closed: false });
  }
}

const settle = (lease, end) =>
  settleLeases(db, [{ subscription, lease, end, transition: decide(lease, retry, end, 0) }]);
const accepts = async (id, action) =>
  (await weave.request("POST", `${weave.E}/deliveries/${id}/${action}`)).status < 300;

/** Every step may come in any state. It acts on the database, checks the answer, and moves the model. */
const steps = {
  async claim(model, { leases }) {
    const order = { subscription, wanted: 2, after: null, byteCeiling: 1_000 };
    await wakeTimers(db, 10);
    const claim = await claimDeliveries(db, [order], { leaseMs: 3_600_000, httpMs: 5_000 });
    expect(claim.leases).toHaveLength(model.place === "ready" ? 1 : 0);
    leases.unshift(...claim.leases);
    if (model.place === "ready") model.place = "leased";
  },

  async settle(model, { leases }, { outcome, age }) {
    if (!leases[age]) return;
    const isHeld = age === 0 && model.place === "leased";
    expect((await settle(leases[age], ends[outcome])).size).toBe(isHeld ? 0 : 1);
    if (isHeld && outcome === "unsent") model.place = "ready";
    else if (isHeld) model.record(outcome);
  },

  async passTime(model) {
    await weave.db.sql("update weave.queue set due = now() - interval '1 second' where due is not null");
    model.place = { waiting: "ready", leased: "overdue" }[model.place] ?? model.place;
  },

  async recover(model, { leases }) {
    const expired = await findExpiredLeases(db, 10);
    expect(expired).toHaveLength(model.place === "overdue" ? 1 : 0);
    // A recovery that comes too early, or a second time, must be refused too.
    for (const lease of [...expired, ...leases.slice(0, 1)]) {
      expect((await settle(lease, { kind: "expired" })).size).toBe(model.place === "overdue" ? 0 : 1);
      if (model.place === "overdue") model.record("ACK_UNKNOWN");
    }
  },

  async retry(model, { id }) {
    expect(await accepts(id, "retry")).toBe(model.place === "incident");
    if (model.place === "incident") model.grantAttempt();
  },

  async hasten(model, { id }) {
    const isQueued = ["ready", "waiting"].includes(model.place);
    expect(await accepts(id, "hasten")).toBe(isQueued);
    if (isQueued) model.place = "ready";
  },

  async resend(model, { id }) {
    expect(await accepts(id, "resend")).toBe(model.place === "delivered");
    if (model.place === "delivered") model.grantAttempt();
  },

  async close(model, { id }) {
    expect(await accepts(id, "close")).toBe(model.place === "incident");
    model.closed = model.place === "incident";
  },
};

async function compare(model, { id }) {
  const [delivery, attempts] = await Promise.all([
    weave.ok("GET", `${weave.E}/deliveries/${id}`),
    weave.attempts({ id }),
  ]);
  const queued = model.outcomes.length > 0 ? "retry" : "pending";
  expect(delivery).toMatchObject({
    status: { ready: queued, waiting: queued, overdue: "leased" }[model.place] ?? model.place,
    attempt_limit: model.limit,
    ...(model.place === "incident" && { code: model.code }),
  });
  expect(delivery.closed_at !== null).toBe(model.closed);
  expect(
    attempts.filter(({ outcome }) => outcome).map(({ generation, outcome }) => [generation, outcome]),
  ).toEqual(model.outcomes.map((outcome, index) => [index + 1, outcome]));
}

const anyStep = fc.record({
  name: fc.constantFrom(...Object.keys(steps), "claim", "claim", "settle", "settle", "passTime"),
  outcome: fc.constantFrom(...Object.keys(ends)),
  age: fc.constantFrom(0, 0, 0, 1),
});

test("any sequence of steps leaves a delivery where the model says", async () => {
  const reached = new Set();
  const property = fc.asyncProperty(fc.array(anyStep, { maxLength: 70, size: "max" }), async (sequence) => {
    await weave.db.sql("delete from weave.queue");
    const [{ id }] = await weave.deliveries({ event_id: (await weave.emit()).id });
    const real = { id, leases: [] };
    const model = new Model();
    for (const step of sequence) {
      const before = JSON.stringify(model);
      await steps[step.name](model, real, step);
      if (JSON.stringify(model) !== before) await compare(model, real);
      reached.add(model.place).add(model.code);
    }
    await compare(model, real);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
  expect([...reached]).toEqual(
    expect.arrayContaining(["delivered", "incident", "overdue", "DELIVERY_EXHAUSTED"]),
  );
});
