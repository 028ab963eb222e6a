import { createClient, WeaveApiError, WeaveTransportError, WeaveUsageError } from "@weave-outbox/sdk";
import { expect, onTestFinished, test } from "vitest";
import { hang, startReceiver } from "../harness/index.ts";

const json =
  (body, status = 200, headers = {}) =>
  (response) =>
    void response.writeHead(status, headers).end(JSON.stringify(body));
const busy = (headers = {}) =>
  json(
    { status: 429, code: "WV-REQUEST-CAPACITY", message: "Busy.", request_id: "r1", diagnostics: [] },
    429,
    headers,
  );
const drop = (response) => void response.destroy();
const done = json({ id: "done" });

/** A server that gives these answers in turn, and the last one from then on. */
async function scripted(answers, options = {}) {
  const api = await startReceiver((_, response) =>
    (answers[api.requests.length - 1] ?? answers.at(-1))(response),
  );
  onTestFinished(api.stop);
  const weave = createClient({
    baseUrl: api.url,
    token: "token",
    tenant: "t",
    project: "p",
    environment: "e",
    ...options,
  });
  return { weave, requests: api.requests, api };
}

const event = (idempotency_key?) => ({ type: "a.b", data: {}, idempotency_key });

test.each([
  ["a read", (weave) => weave.readDelivery("d1")],
  ["a repeatable write", (weave) => weave.pauseSubscription("orders")],
  ["an emit with a key", (weave) => weave.emitEvent(event("k"))],
  ["a batch with a key on every event", (weave) => weave.emitEvents({ events: [event("a"), event("b")] })],
])("%s is sent again after a dropped connection or a proxy's 502", async (_, call) => {
  const { weave, requests } = await scripted([drop, () => 502, done]);
  expect(await call(weave)).toEqual({ id: "done" });
  expect(new Set(requests.map(({ url, text }) => url + text)).size).toBe(1);
});

test.each([
  ["a save", (weave) => weave.saveSubscription({ name: "a" })],
  ["a manual retry", (weave) => weave.retryDelivery("d1")],
  ["an emit without a key", (weave) => weave.emitEvent(event())],
  ["a batch with one key missing", (weave) => weave.emitEvents({ events: [event("a"), event()] })],
])("%s is never sent twice", async (_, call) => {
  const { weave, requests } = await scripted([drop, done]);
  await expect(call(weave)).rejects.toThrow(WeaveTransportError);
  expect(requests).toHaveLength(1);
});

test("Retry-After is waited out", async () => {
  const { weave, requests } = await scripted([busy({ "retry-after": "1" }), done]);
  await weave.readDelivery("d1");
  expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(1_000);
});

test("a long Retry-After is handed to the caller", async () => {
  const { weave, requests } = await scripted([busy({ "retry-after": "3600" }), done]);
  await expect(weave.readDelivery("d1")).rejects.toMatchObject({
    code: "WV-REQUEST-CAPACITY",
    retryAfterMs: 3_600_000,
  });
  expect(requests).toHaveLength(1);
});

test("retries end at maxRetries", async () => {
  const { weave, requests } = await scripted([busy()], { maxRetries: 1 });
  await expect(weave.readDelivery("d1")).rejects.toThrow(WeaveApiError);
  expect(requests).toHaveLength(2);
});

test("a request times out, and a signal ends a call", async () => {
  const { weave, api } = await scripted([busy({ "retry-after": "50" }), hang]);
  const controller = new AbortController();
  const waiting = weave.with({ signal: controller.signal }).readDelivery("d1");
  await api.received();
  controller.abort(new Error("enough"));
  await expect(waiting).rejects.toThrow("enough");
  await expect(weave.with({ timeoutMs: 50, maxRetries: 0 }).readDelivery("d1")).rejects.toThrow("timed out");
});

test("a redirect is not followed", async () => {
  const { weave, requests } = await scripted([json({}, 307, { location: "/elsewhere" }), done]);
  await expect(weave.readDelivery("d1")).rejects.toMatchObject({ name: "WeaveTransportError", status: 307 });
  expect(requests).toHaveLength(1);
});

test("names are escaped in the path, and a call that cannot be made sends nothing", async () => {
  const { weave, requests } = await scripted([done]);
  await weave.with({ project: "a?b #é" }).readSubscription("x/y");
  await expect(weave.with({ project: undefined }).listDeliveries()).rejects.toThrow("No project");
  await expect(weave.with({ token: "sec\nret" }).listDeliveries()).rejects.toThrow(WeaveUsageError);
  await expect(weave.emitEvent({ type: "a.b", data: { n: Number.NaN } })).rejects.toThrow(WeaveUsageError);
  expect(requests.map(({ url }) => url)).toEqual([
    "/api/v1/tenants/t/projects/a%3Fb%20%23%C3%A9/environments/e/subscriptions/x%2Fy",
  ]);
});

test("a bulk call follows its cursor with the same filter, and adds up the steps", async () => {
  const { weave, requests } = await scripted([
    json({ processed: 2, skipped: { revoked: 1 }, next_cursor: "c1" }),
    json({ processed: 3, skipped: { revoked: 1, closed: 4 }, next_cursor: null }),
  ]);
  const progress = [];
  const totals = await weave.retryDeliveries(
    { subscription: "a" },
    { onProgress: ({ processed }) => progress.push(processed) },
  );
  expect(totals).toEqual({ processed: 5, skipped: { revoked: 2, closed: 4 }, next_cursor: null });
  expect(progress).toEqual([2, 5]);
  expect(requests.map(({ text }) => JSON.parse(text))).toEqual([
    { subscription: "a" },
    { subscription: "a", cursor: "c1" },
  ]);
});
