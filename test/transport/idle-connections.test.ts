import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { eventually } from "../harness/index.ts";
import { acknowledged, noContent, rawServer, receiverOf, transportOf } from "./rig.ts";

const any = { reuse: "any" };
const pastRecentMs = 800;
const answering = (socket) => socket.write(noContent);
const stillOpen = ({ sockets }) => sockets.filter(({ destroyed }) => !destroyed).length;

test("a long-idle connection is taken only by a request that can be repeated", async () => {
  const server = await rawServer(answering);
  const { post } = transportOf();
  await post(server.url, any);
  await sleep(pastRecentMs);
  await post(server.url, any);
  expect(server.sockets).toHaveLength(1);

  await sleep(pastRecentMs);
  await post(server.url);
  await post(server.url, { reuse: "none" });
  expect(server.sockets).toHaveLength(3);
});

test("a connection is closed before the limit that its receiver announces", async () => {
  const server = await rawServer((socket) =>
    socket.write("HTTP/1.1 204 OK\r\nKeep-Alive: timeout=2\r\n\r\n"),
  );
  await transportOf().post(server.url, any);
  await eventually(() => stillOpen(server) === 0);
});

test("an origin's limit is learnt from its closing, and forgotten when a connection outlives it", async () => {
  const server = await rawServer(answering);
  const { post } = transportOf();
  const limitMs = 1_200;
  await post(server.url, any);
  await sleep(limitMs);
  await once(server.sockets[0].end(), "close");

  await post(server.url, any);
  await sleep(limitMs);
  await post(server.url, any);
  expect(server.sockets).toHaveLength(3);

  for (const idleMs of [2 * limitMs, limitMs]) {
    await sleep(idleMs);
    await post(server.url, any);
  }
  expect(server.sockets).toHaveLength(3);
});

test("a burst leaves few connections open", async () => {
  const waiting = [];
  const server = await rawServer(
    (socket) => waiting.push(socket) % 30 === 0 && waiting.splice(0).map(answering),
  );
  const { post } = transportOf();
  for (const _ of [1, 2]) await Promise.all(Array.from({ length: 30 }, () => post(server.url, any)));
  await eventually(() => stillOpen(server) === 8);
});

test("a server that serves one connection at a time is not held by an idle one", async () => {
  const line = [];
  const server = await rawServer((socket) => {
    if (line.push(socket) === 1) answering(socket);
    else void eventually(() => line[0].destroyed).then(() => answering(socket));
  });
  const { post } = transportOf();
  const ends = await Promise.all([post(server.url, any), post(server.url, any)]);
  expect(ends).toMatchObject([acknowledged, acknowledged]);
});

test("bytes that arrive on an idle connection close it, and answer nothing", async () => {
  const receiver = await receiverOf(() => 500);
  const { post } = transportOf();
  const accepted = once(receiver.server, "connection");
  await post(receiver.url, any);
  const [socket] = await accepted;
  socket.write(noContent);
  await once(socket, "close");
  expect(await post(receiver.url, any)).toMatchObject({ status: 500 });
});

test.each([
  ["is closed", (socket) => socket.end(), any, { kind: "dropped" }],
  ["is reset", (socket) => socket.resetAndDestroy(), any, { kind: "dropped" }],
  ["is closed after the answer began", (socket) => socket.end("HTTP/1."), any, { reason: "reset" }],
  ["is closed under a request that cannot be repeated", (socket) => socket.end(), {}, { reason: "reset" }],
])("a reused connection that %s", async (_, die, request, expected) => {
  const server = await rawServer((socket, n) => (n === 1 ? answering(socket) : die(socket)));
  const { post } = transportOf();
  await post(server.url, any);
  expect(await post(server.url, request)).toMatchObject(expected);
  expect(server.requests).toHaveLength(2);
});

test("a server that closes after each response, and does not say so, fails no request", async () => {
  const server = await rawServer((socket) => socket.end(noContent));
  const { post } = transportOf();
  const ends = Array.from({ length: 50 }, () => post(server.url, { queue: { id: "one", mayOpen: 2 } }));
  expect(await Promise.all(ends)).toMatchObject(Array(50).fill(acknowledged));
});

test("after a connection is forgotten without a word, the next is not kept as long", async () => {
  const server = await rawServer((socket, n) => (n === 1 ? answering(socket) : socket.resetAndDestroy()));
  const { post } = transportOf();
  await post(server.url, any);
  await sleep(1_500);
  expect(await post(server.url, any)).toMatchObject({ kind: "dropped" });
  expect(await post(server.url, any)).toMatchObject(acknowledged);
  await eventually(() => stillOpen(server) === 0);
});

test("a request that is withheld leaves its connection for the next", async () => {
  const server = await rawServer(answering);
  const { post } = transportOf();
  await post(server.url, any);
  for (const request of [{ deadline: 0 }, { stillAllowed: async () => false }]) {
    expect(await post(server.url, { ...any, ...request })).toMatchObject({ kind: "withheld" });
  }
  expect(await post(server.url, any)).toMatchObject(acknowledged);
  expect(server.sockets).toHaveLength(1);
});

test("a connection that stops being recent while the request is checked is not written to", async () => {
  const server = await rawServer(answering);
  const { post } = transportOf();
  await post(server.url);
  const slowlyChecked = { stillAllowed: () => sleep(pastRecentMs, true) };
  expect(await post(server.url, slowlyChecked)).toMatchObject({ kind: "withheld" });
  expect(await post(server.url, slowlyChecked)).toMatchObject(acknowledged);
  expect(server.sockets).toHaveLength(2);
});
