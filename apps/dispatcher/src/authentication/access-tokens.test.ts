import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { AccessTokens } from "./access-tokens.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const client = {
  type: "oauth2",
  token_url: "https://login.example.com/token",
  client_id: "weave",
  client_secret: "hunter2",
  client_auth_method: "client_secret_basic",
};
const times = { durationMs: 1, queuedMs: 0 };
const answer = (status, json?) => ({
  kind: "answered",
  status,
  body: Buffer.from(JSON.stringify(json) ?? ""),
  ...times,
});

function world() {
  const tokens = new AccessTokens();
  const state = {
    issued: 0,
    presented: [],
    causes: [],
    issue: () => answer(200, { access_token: `t${state.issued}`, token_type: "Bearer", expires_in: 300 }),
    receive: (_token) => answer(204),
    deliver: (id = "a") =>
      tokens.authorize(
        { id, client, onFailure: (cause) => state.causes.push(cause) },
        send,
      )({ path: "/hook", headers: [] }),
    deliverMany: (count) => Promise.all(Array.from({ length: count }, () => state.deliver())),
  };
  async function send({ path, headers }) {
    if (path === "/token") return state.issue(++state.issued);
    state.presented.push(headers.at(-1).replace("Bearer ", ""));
    return state.receive(state.presented.at(-1));
  }
  return state;
}

test("deliveries that start together share one token, and other credentials get their own", async () => {
  const w = world();
  await w.deliverMany(3);
  await w.deliver();
  await w.deliver("b");
  expect(w.presented).toEqual(["t1", "t1", "t1", "t1", "t2"]);
});

test.each([
  [300, 270],
  ["300", 270],
  [10, 5],
  [undefined, 3_570],
  [1e12, 3_570],
])("a token that expires in %j seconds is used for %d", async (expires_in, seconds) => {
  const w = world();
  w.issue = (n) => answer(200, { access_token: `t${n}`, expires_in });
  await w.deliver();
  vi.advanceTimersByTime(seconds * 1000 - 1);
  await w.deliver();
  vi.advanceTimersByTime(1);
  await w.deliver();
  expect(w.presented).toEqual(["t1", "t1", "t2"]);
});

test("each time a token is revoked it is replaced once, however many requests it failed", async () => {
  const w = world();
  for (const good of ["t2", "t3"]) {
    w.receive = (token) => answer(token === good ? 204 : 401);
    expect((await w.deliverMany(20)).map(({ status }) => status)).toEqual(Array(20).fill(204));
  }
  expect(w.issued).toBe(3);
});

test("a receiver that refuses every token costs one more every five seconds", async () => {
  const w = world();
  w.receive = () => answer(401);
  expect([await w.deliver(), await w.deliver()]).toMatchObject([{ status: 401 }, { status: 401 }]);
  vi.advanceTimersByTime(5_000);
  await w.deliver();
  expect(w.presented).toEqual(["t1", "t2", "t2", "t2", "t3"]);
});

test.each([
  [answer(401, { error: "invalid_client" }), "the token URL returned 401, invalid_client"],
  [answer(400, { error: "hunter2 is wrong" }), "the token URL returned 400"],
  [answer(302, { access_token: "t" }), "the token URL returned 302"],
  [answer(200), expect.stringContaining("did not return JSON")],
  [answer(200, { access_token: "t\r\nX-Extra: 1" }), expect.stringContaining("bearer access_token")],
  [answer(200, { access_token: "t", token_type: "DPoP" }), expect.stringContaining("bearer access_token")],
  [{ kind: "failed", reason: "blocked", ...times }, "the request to the token URL failed: blocked"],
])("without a token nothing is sent, and the next delivery asks again (%#)", async (response, cause) => {
  const w = world();
  const { issue } = w;
  w.issue = () => response;
  expect(await w.deliverMany(2)).toMatchObject(Array(2).fill({ kind: "failed", reason: "token" }));
  expect([w.presented, w.causes]).toEqual([[], [cause]]);
  w.issue = issue;
  expect(await w.deliver()).toMatchObject({ status: 204 });
});

test("a fault on our side is not the receiver's, unless it has already answered", async () => {
  const w = world();
  const { issue } = w;
  w.issue = (n) => (n === 2 ? issue() : { kind: "unavailable", ...times });
  w.receive = () => answer(401);
  expect(await w.deliver()).toMatchObject({ kind: "unavailable" });
  expect(await w.deliver()).toMatchObject({ kind: "answered", status: 401 });
});
