import { findExpiredLeases } from "@weave-outbox/store";
import fc from "fast-check";
import { expect, test } from "vitest";
import { dispatchByHand, nowhere } from "./by-hand.ts";
import { forgetAcknowledgments } from "./safeguards.ts";

const retry = { delays_seconds: [3_600, 3_600] };
const ends = [
  ["ACK", { kind: "acknowledged", status: 204 }],
  ["RECEIVER_FAILURE", { kind: "rejected", status: 400, retryAfterMs: 0 }],
  ["RECEIVER_FAILURE", { kind: "rejected", status: 500, retryAfterMs: 0 }],
  ["DELIVERY_FAILED", { kind: "failed", reason: "reset" }],
  ["AUTHORITY_REVOKED", { kind: "revoked" }],
  [null, { kind: "unsent", delayMs: 0 }],
];

/** One delivery as the docs describe it, written without core's state machine. */
class Model {
  /** ready, waiting, leased, overdue, delivered or incident. */
  place = "ready";
  /** The outcome of each, and the number of the revision that it used. */
  attempts = [];
  limit = 3;
  code = null;
  closed = false;
  acknowledged = false;
  enabled = true;
  leasedRevision = null;

  constructor(revision) {
    this.revision = revision;
  }

  isIn(...places) {
    return places.includes(this.place);
  }

  /** A null outcome is a lease that was handed back. */
  endLease(outcome) {
    if (outcome) this.attempts.push([outcome, this.leasedRevision]);
    const isLast = outcome && this.attempts.length >= this.limit;
    const hasChanged = !this.enabled || this.leasedRevision !== this.revision;
    if (outcome === "ACK") Object.assign(this, { acknowledged: true, place: "delivered", closed: false });
    else if (this.closed) this.park("DELIVERY_CLOSED");
    else if (isLast && outcome === "ACK_UNKNOWN") this.park("DELIVERY_EXHAUSTED");
    else if (isLast || outcome === "AUTHORITY_REVOKED") this.park(outcome);
    else this.place = !outcome || outcome === "ACK_UNKNOWN" || hasChanged ? "ready" : "waiting";
  }

  park(code) {
    Object.assign(
      this,
      this.acknowledged ? { place: "delivered", closed: false } : { place: "incident", code },
    );
  }

  grantAttempt() {
    Object.assign(this, { place: "ready", limit: this.attempts.length + 1, closed: false });
  }
}

const accepts = async ({ weave, id }, action) =>
  (await weave.request("POST", `${weave.E}/deliveries/${id}/${action}`)).status < 300;

/** Every step may come in any state. It acts on the database, checks the result, and moves the model. */
const steps = {
  async claim(model, real) {
    const leases = await real.claim(2);
    expect(leases).toHaveLength(model.isIn("ready") && model.enabled ? 1 : 0);
    real.leases.unshift(...leases);
    if (!model.isIn("ready")) return;
    if (model.enabled) Object.assign(model, { place: "leased", leasedRevision: model.revision });
    else model.park("SUBSCRIPTION_DISABLED");
  },

  async settle(model, { leases, settle }, { ending: [outcome, end], age }) {
    if (!leases[age]) return;
    const isHeld = age === 0 && model.isIn("leased");
    expect(await settle([{ lease: leases[age], end }])).toBe(isHeld ? 0 : 1);
    if (isHeld) model.endLease(outcome);
  },

  async claimAndSettle(model, real, step) {
    await steps.claim(model, real);
    await steps.settle(model, real, step);
  },

  async passTime(model, { weave }) {
    await weave.db.sql("update weave.queue set due = now() - interval '1 second' where due is not null");
    model.place = { waiting: "ready", leased: "overdue" }[model.place] ?? model.place;
  },

  async recover(model, { db, leases, settle }) {
    const expired = await findExpiredLeases(db, 10);
    expect(expired).toHaveLength(model.isIn("overdue") ? 1 : 0);
    // A recovery that comes too early, or a second time, must be refused too.
    for (const lease of [...expired, ...leases.slice(0, 1)]) {
      expect(await settle([{ lease, end: { kind: "expired" } }])).toBe(model.isIn("overdue") ? 0 : 1);
      if (model.isIn("overdue")) model.endLease("ACK_UNKNOWN");
    }
  },

  async retry(model, real) {
    const suits = model.enabled && model.isIn("incident");
    expect(await accepts(real, "retry")).toBe(suits);
    if (suits) model.grantAttempt();
  },

  async hasten(model, real) {
    const suits = model.enabled && model.isIn("ready", "waiting");
    expect(await accepts(real, "hasten")).toBe(suits);
    if (suits) model.place = "ready";
  },

  async resend(model, real) {
    const suits = model.enabled && model.isIn("delivered");
    expect(await accepts(real, "resend")).toBe(suits);
    if (suits) model.grantAttempt();
  },

  async close(model, real) {
    expect(await accepts(real, "close")).toBe(!model.isIn("delivered"));
    model.closed = !model.isIn("delivered");
    if (model.isIn("ready", "waiting")) model.park("DELIVERY_CLOSED");
  },

  async replay(model, { orders, event_id }, { include_delivered, include_unmatched }) {
    const { status, body } = await orders("POST", "/replay", {
      event_id,
      include_delivered,
      include_unmatched,
    });
    expect(status).toBe(model.enabled ? 200 : 409);
    if (!model.enabled) return;
    const isAsked = model.isIn("incident") || (model.isIn("delivered") && include_delivered);
    expect(body.processed, isAsked ? "not replayed" : "sent again unasked").toBe(isAsked ? 1 : 0);
    if (isAsked) model.grantAttempt();
  },
};

/** On a reviewed connection, these leave a delivery that has been made alone. */
const stepsByUrl = {
  ...steps,

  async edit(model, { orders }) {
    const { body } = await orders("PATCH", "", { url: `${nowhere.url}/${++model.revision}` });
    expect(body.revision).toBe(model.revision);
    if (model.isIn("waiting")) model.place = "ready";
  },

  async disable(model, { orders }) {
    expect((await orders("POST", "/disable")).status).toBe(200);
    model.enabled = false;
    if (model.isIn("ready", "waiting")) model.park("SUBSCRIPTION_DISABLED");
  },

  async enable(model, { orders }) {
    expect((await orders("POST", "/enable")).status).toBe(200);
    model.enabled = true;
  },
};

async function compare(model, { weave, id, event_id }) {
  const [deliveries, attempts] = await Promise.all([weave.deliveries({ event_id }), weave.attempts({ id })]);
  const queued = model.attempts.length > 0 ? "retry" : "pending";
  expect(deliveries).toMatchObject([
    {
      status: { ready: queued, waiting: queued, overdue: "leased" }[model.place] ?? model.place,
      closed_at: model.closed ? expect.any(String) : null,
      ...(!model.isIn("delivered") && { attempt_limit: model.limit }),
      ...(model.isIn("incident") && { code: model.code }),
    },
  ]);
  expect(attempts.map(({ generation, outcome, revision }) => [generation, outcome, revision])).toEqual(
    model.attempts.map((attempt, index) => [index + 1, ...attempt]),
  );
}

/** From any state, enabling and replaying get the event to a receiver that accepts it, and then nothing is sent. */
const rescue = [
  ...["passTime", "recover", "enable", "replay", "claim", "settle"],
  ...["replay", "passTime", "claim"],
].map((name) => ({ name, ending: ends[0], age: 0 }));

/** Returns the places and codes that were reached. */
async function checkSequences(rig, chosen, options = {}) {
  const often = [
    "claim",
    "claim",
    "settle",
    "claimAndSettle",
    "claimAndSettle",
    "passTime",
    "passTime",
    "enable",
  ];
  const anyStep = fc.record({
    name: fc.constantFrom(...Object.keys(chosen), ...often.filter((name) => name in chosen)),
    ending: fc.constantFrom(...ends, ends[0]),
    age: fc.constantFrom(0, 0, 0, 1),
    include_delivered: fc.boolean(),
    include_unmatched: fc.boolean(),
  });
  const reached = new Set();
  const property = fc.asyncProperty(fc.array(anyStep, { maxLength: 70, size: "max" }), async (sequence) => {
    await rig.weave.db.sql("delete from weave.queue");
    const model = new Model((await rig.orders("POST", "/enable")).body.revision);
    const [{ id, event_id }] = await rig.weave.deliveries({ event_id: (await rig.weave.emit()).id });
    const real = { ...rig, id, event_id, leases: [] };
    for (const step of [...sequence, ...rescue]) {
      const before = JSON.stringify(model);
      await chosen[step.name]?.(model, real, step);
      if (JSON.stringify(model) !== before) await compare(model, real);
      reached.add(model.closed ? `closed ${model.place}` : model.place).add(model.code);
      if (model.isIn("delivered") && model.attempts.at(-1)[0] !== "ACK") reached.add("failed resend");
    }
    expect(await rig.weave.deliveries({ event_id })).toMatchObject([
      { status: "delivered", delivered_at: expect.any(String) },
    ]);
  });
  await fc.assert(property, { seed: 1, numRuns: 30, includeErrorInReport: true, ...options });
  return [...reached];
}

const mustReach = [
  "incident",
  "overdue",
  "closed leased",
  "failed resend",
  "DELIVERY_EXHAUSTED",
  "DELIVERY_CLOSED",
];

test("any sequence of steps leaves a delivery on a reviewed connection where the model says", async () => {
  const reached = await checkSequences(await dispatchByHand("subscribe", retry), steps);
  expect(reached).toEqual(expect.arrayContaining(mustReach));
});

test("by URL it does so through edits, disabling and enabling too", async () => {
  const reached = await checkSequences(await dispatchByHand("subscribeByUrl", retry), stepsByUrl);
  expect(reached).toEqual(expect.arrayContaining([...mustReach, "SUBSCRIPTION_DISABLED"]));
});

test("the model notices a replay that forgets what was acknowledged", async () => {
  const rig = await dispatchByHand("subscribeByUrl", retry);
  await forgetAcknowledgments(rig.owner);
  await expect(checkSequences(rig, stepsByUrl, { endOnFailure: true })).rejects.toThrow("sent again unasked");
});
