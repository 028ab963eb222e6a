import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { createEmitter, rawJson } from "@weave-outbox/emit";
import { EventDataError, narrow, verify } from "@weave-outbox/receiver";
import * as v from "valibot";
import { expect, test } from "vitest";
import { z } from "zod";
import { openTransaction, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import { catalogued } from "./fixtures.ts";

const weave = sharedInstallation();

const events = {
  "invoice.paid": z
    .object({ total: z.number(), currency: z.string().default("EUR") })
    .meta({ description: "An invoice was paid.", examples: [{ total: 5 }] }),
  "Push Hook": v.objectAsync({ branch: v.string() }),
};

test("names and data are checked at compile time, on both sides", async () => {
  const options = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node";
  const compiled = promisify(execFile)("npx", [
    "tsc",
    ...options.split(" "),
    `${import.meta.dirname}/types.mts`,
  ]);
  expect((await compiled.catch((error) => error)).stdout).toBe("");
  await compiled;
});

test("an emitter sends what its schema returns, and the receiver narrows it without converting again", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const { secret } = await tenant.subscribeByUrl(receiver, { event_types: ["*"] });
  const inCents = { ...events, priced: z.number().transform((euros) => euros * 100) };
  const tx = await openTransaction(weave.db);
  const emit = (type, data) => createEmitter(inCents).emit(tx, { scope: tenant.environment_id, type, data });

  for (const [type, data, message] of [
    ["invoice.payed", {}, "no event type invoice.payed"],
    ["toString", {}, "no event type toString"],
    ["invoice.paid", { total: "5" }, "data.total: "],
    ["invoice.paid", rawJson("{}"), "data.total: "],
    ["Push Hook", {}, "data.branch: "],
  ]) {
    await expect(emit(type, data)).rejects.toMatchObject({
      code: "WV-VALIDATION",
      message: expect.stringContaining(message),
    });
  }
  await emit("invoice.paid", { total: 5, password_hash: "private" });
  await emit("Push Hook", rawJson('{"branch": "main"}'));
  // Not awaited: the event must still be ahead of the commit.
  await Promise.all([emit("priced", 2), tx.query("commit")]);

  await expect.poll(() => receiver.requests.length, { timeout: 20_000 }).toBe(3);
  const received = await Promise.all(
    receiver.requests.map((request) => narrow(inCents, verify(request, { secret }))),
  );
  expect(Object.fromEntries(received.map(({ type, data }) => [type, data]))).toEqual({
    "invoice.paid": { total: 5, currency: "EUR" },
    "Push Hook": { branch: "main" },
    priced: 200,
  });
});

test("narrow passes over other types, and refuses data that does not fit or has no type", async () => {
  const narrowed = (type) => narrow(events, { id: "1", type, data: {}, body: "" });
  expect(await narrowed("weave.test")).toBeUndefined();
  await expect(narrowed("Push Hook")).rejects.toThrow(EventDataError);
  await expect(narrowed(undefined)).rejects.toThrow("envelope");
});

test("an emitter produces a catalogue that the API takes", async () => {
  const { event_types } = createEmitter(events).catalogue({ "Push Hook": { deprecated: true } });
  const tenant = await catalogued(weave, event_types);
  expect(await tenant.ok("GET", `${tenant.C}/invoice.paid`)).toMatchObject({
    description: "An invoice was paid.",
    schema: { required: ["total", "currency"], properties: { total: { type: "number" } } },
    example: { total: 5, currency: "EUR" },
  });
  expect(await tenant.ok("GET", `${tenant.C}/Push%20Hook`)).toMatchObject({ deprecated: true, schema: null });

  expect(() => createEmitter(events).catalogue({ "invoice.paid": { example: {} } })).toThrow(
    "Fix this example",
  );
  expect(() => createEmitter({ dated: z.date() }).catalogue()).toThrow("dated has no JSON Schema");
  expect(() => createEmitter({ plain: {} })).toThrow("not a Standard Schema");
});
