import fc from "fast-check";
import { expect, test } from "vitest";
import { dispatchByHand, nowhere } from "./by-hand.ts";
import { blameTheReceiver } from "./safeguards.ts";

const retry = { initial_seconds: 3_600, ceiling_seconds: 3_600 };
const patienceSeconds = 15;

/** Claims once, and responds to each event as its type says. Returns whether there was any. */
async function serve(rig, { waiting }) {
  const leases = await rig.claim(4);
  const endings = leases.map((lease) => {
    const status = Number(lease.eventType.split(".")[1]);
    if (status === 204) {
      expect(waiting.delete(lease.eventId), "sent again unasked").toBe(true);
      return { lease, end: { kind: "acknowledged", status }, news: "acknowledged" };
    }
    const news = {
      deliveryId: lease.deliveryId,
      revisionId: lease.revisionId,
      status,
      mayHold: true,
      gone: false,
    };
    return { lease, end: { kind: "rejected", status, retryAfterMs: 0 }, news };
  });
  expect(await rig.settle(endings)).toBe(0);
  return leases.length > 0;
}

function passOneSecond({ weave }) {
  const earlier = ["probe_at", "early_probe_at", "failing_since", "failed_at", "recovered_at"].map(
    (column) => `${column} = ${column} - interval '1 second'`,
  );
  return weave.db.sql(`update weave.flows set ${earlier.join()}`);
}

const steps = {
  async emitAccepted({ weave }, { waiting }) {
    waiting.add((await weave.emit("gets.204")).id);
  },
  emitRejected: ({ weave }, _, { status }) => weave.emitMany(40, `gets.${status}`),
  async serve(rig, model) {
    for (let claims = 0; claims < 3; claims++) await serve(rig, model);
  },
  passOneSecond,
  edit: ({ orders }, model) => orders("PATCH", "", { url: `${nowhere.url}/${++model.edits}` }),
  disable: ({ orders }) => orders("POST", "/disable"),
  enable: ({ orders }) => orders("POST", "/enable"),
  replay: ({ orders }, { since }) => orders("POST", "/replay", { since, include_unmatched: true }),
};

async function serveUntilAccepted(rig, model) {
  for (let second = 0; second < patienceSeconds && model.waiting.size > 0; second++) {
    while (model.waiting.size > 0 && (await serve(rig, model)));
    await passOneSecond(rig);
  }
  expect([...model.waiting], "starved").toEqual([]);
}

function checkSequences(rig, options = {}) {
  const anyStep = fc.record({
    name: fc.constantFrom(...Object.keys(steps), "emitAccepted", "emitRejected", "serve", "serve", "enable"),
    status: fc.constantFrom(400, 500),
  });
  const sequences = fc.array(anyStep, { maxLength: 16, size: "max" });
  const property = fc.asyncProperty(sequences, anyStep, async (sequence, lastBurst) => {
    await steps.enable(rig);
    const [{ since }] = await rig.weave.db.sql(
      "with cleared as (delete from weave.queue) select now() as since",
    );
    const model = { waiting: new Set(), edits: 0, since };
    for (const step of sequence) await steps[step.name](rig, model, step);
    for (const name of ["enable", "replay"]) await steps[name](rig, model);
    await serveUntilAccepted(rig, model);

    // Whatever state that has left, one more event gets past one more burst.
    await passOneSecond(rig);
    for (const name of ["emitRejected", "serve", "emitAccepted"]) await steps[name](rig, model, lastBurst);
    await serveUntilAccepted(rig, model);
  });
  return fc.assert(property, { seed: 1, numRuns: 15, includeErrorInReport: true, ...options });
}

test("whatever is rejected, edited, disabled or replayed, each other event arrives once and soon", async () => {
  await checkSequences(await dispatchByHand("subscribeByUrl", retry));
});

test("the model notices a breaker that blames the receiver for every rejection", async () => {
  const rig = await dispatchByHand("subscribeByUrl", retry);
  await blameTheReceiver(rig.owner);
  await expect(checkSequences(rig, { endOnFailure: true })).rejects.toThrow("starved");
});
