import { execFileSync } from "node:child_process";
import { once } from "node:events";
import https from "node:https";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { eventually, hang } from "../harness/index.ts";
import { acknowledged, noContent, rawServer, receiverOf, transportOf } from "./rig.ts";

test("an idle socket is retired before a receiver that closes after one second does", async () => {
  // A bare server, which announces no limit.
  const server = net.createServer((socket) => {
    let idle;
    socket
      .on("error", () => {})
      .on("data", () => {
        clearTimeout(idle);
        socket.write("HTTP/1.1 204 No Content\r\n\r\n");
        idle = setTimeout(() => closedByReceiver.push(socket.destroy()), 1_000);
      });
    socket.on("end", () => clearTimeout(idle));
  });
  const closedByReceiver = [];
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { post } = transportOf();
  for (const gapMs of [995, 1_000, 1_005, 0]) {
    expect(await post(`http://127.0.0.1:${server.address().port}`)).toMatchObject(acknowledged);
    await sleep(gapMs);
  }
  expect(closedByReceiver).toEqual([]);
});

test("2,000 sends, 20 at a time, use 20 connections", async () => {
  const receiver = await receiverOf();
  const { post } = transportOf();
  const sendHundred = async () => {
    for (let sent = 0; sent < 100; sent++) await post(receiver.url);
  };
  await Promise.all(Array.from({ length: 20 }, sendHundred));
  expect(receiver.requests).toHaveLength(2_000);
  expect(receiver.connections).toBe(20);
});

test("sockets stay bounded across 10,000 origins", async () => {
  const receiver = await receiverOf();
  let open = 0;
  let most = 0;
  const dial = () => {
    most = Math.max(most, ++open);
    return net.connect(receiver.port, "127.0.0.1").on("close", () => open--);
  };
  const { post } = transportOf({ maxIdle: 50, dial });
  const origins = Array.from(
    { length: 10_000 },
    (_, n) => `http://customer-${n}.test:${receiver.port}`,
  ).values();
  const sendSome = async () => {
    for (const origin of origins) await post(origin);
  };
  await Promise.all(Array.from({ length: 20 }, sendSome));
  expect(receiver.requests).toHaveLength(10_000);
  // Idle, in flight, and those whose closing has not been reported yet.
  expect(most).toBeLessThanOrEqual(50 + 20 + 20);
  await eventually(() => open === 0);
});

test.each(["127.0.0.1", "::1"])("a name with both families delivers when only %s listens", async (host) => {
  const receiver = await receiverOf(undefined, { host });
  const { post } = transportOf({ resolve: async () => ["::1", "127.0.0.1"] });
  expect(await post(`http://both.test:${receiver.port}`)).toMatchObject(acknowledged);
  expect(await post(receiver.url)).toMatchObject(acknowledged);
});

test("a family that swallows connections does not hold up the other", async () => {
  const receiver = await receiverOf();
  const { post } = transportOf({
    resolve: async () => ["::1", "127.0.0.1"],
    dial: (address) => (address === "::1" ? new net.Socket() : undefined),
  });
  expect(await post(`http://both.test:${receiver.port}`)).toMatchObject(acknowledged);
});

test("a resolver that fails twice gives two dns failures, then an answer", async () => {
  const receiver = await receiverOf();
  let lookups = 0;
  const { post } = transportOf({
    resolve: async () => (++lookups < 3 ? Promise.reject(new Error("SERVFAIL")) : ["127.0.0.1"]),
  });
  const origin = `http://flaky.test:${receiver.port}`;
  expect([await post(origin), await post(origin), await post(origin)]).toMatchObject([
    { reason: "dns" },
    { reason: "dns" },
    acknowledged,
  ]);
});

test("a lookup that outlasts the budget sends nothing afterwards", async () => {
  const receiver = await receiverOf();
  let answer;
  const lookup = new Promise((resolve) => {
    answer = resolve;
  });
  const { post, dialled } = transportOf({ resolve: () => lookup });
  expect(await post(`http://slow.test:${receiver.port}`, { timeoutMs: 30 })).toMatchObject({
    kind: "failed",
    reason: "dns",
  });
  answer(["127.0.0.1"]);
  await post(receiver.url);
  expect(dialled).toHaveLength(1);
});

test("a send that is refused once its socket has opened writes nothing", async () => {
  const receiver = await receiverOf();
  const { post } = transportOf();
  expect(await post(receiver.url, { stillAllowed: async () => false })).toMatchObject({ kind: "withheld" });
  await post(receiver.url);
  expect(receiver.requests).toHaveLength(1);
});

test("a server that speaks first, while the send is being checked, is dialled once", async () => {
  const server = net.createServer((socket) => socket.on("error", () => {}).write("220 ready\r\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { post, dialled } = transportOf();
  const result = await post(`http://127.0.0.1:${server.address().port}`, {
    timeoutMs: 1_000,
    stillAllowed: () => sleep(50, true),
  });
  expect(result).toMatchObject({ kind: "failed", reason: "protocol" });
  expect(dialled).toHaveLength(1);
});

const endless = (chunk, everyMs) => (_, response) => {
  const timer = setInterval(() => response.write(chunk), everyMs);
  response
    .on("close", () => clearInterval(timer))
    .writeHead(200)
    .flushHeaders();
};

test.each([
  ["a binary body", (_, response) => void response.end(Buffer.from([0xff, 0, 0xfe])), { status: 200 }],
  ["an endless body", endless(Buffer.alloc(65_536), 1), { status: 200 }],
  ["a dripping body", endless(".", 50), { status: 200 }],
  [
    "a body that is not the gzip it claims",
    (_, response) => void response.writeHead(200, { "content-encoding": "gzip" }).end("?"),
    { status: 200 },
  ],
  [
    "early hints first",
    (_, response) => response.writeEarlyHints({ link: "</a>; rel=preload" }) ?? 204,
    { status: 204 },
  ],
  ["a 100 Continue that nobody asked for", (_, response) => response.writeContinue() ?? 204, { status: 204 }],
  [
    "oversized headers",
    (_, response) => void response.writeHead(200, { big: "x".repeat(700_000) }).end(),
    { status: 200 },
  ],
  [
    "something that is not HTTP",
    (_, response) => void response.socket.end("hello\r\n\r\n"),
    { reason: "protocol" },
  ],
  ["a reset", (_, response) => void response.socket.resetAndDestroy(), { reason: "reset" }],
  ["silence", hang, { reason: "timeout" }],
])("a receiver that answers with %s", async (_, handler, expected) => {
  const receiver = await receiverOf(handler);
  expect(await transportOf().post(receiver.url, { timeoutMs: 1_000 })).toMatchObject(expected);
  expect(receiver.requests).toHaveLength(1);
});

test("a closed port and a self-signed certificate each have their reason", async () => {
  const pem = execFileSync(
    "openssl",
    "req -x509 -newkey rsa:2048 -nodes -keyout - -subj /CN=secure.test".split(" "),
    { stdio: "pipe" },
  );
  const server = https.createServer({ key: pem, cert: pem }, (_, response) => response.end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `https://secure.test:${server.address().port}`;
  const { post } = transportOf();
  expect(await post(origin)).toMatchObject({ kind: "failed", reason: "tls" });
  await once(server.close(), "close");
  expect(await post(origin)).toMatchObject({ kind: "failed", reason: "connect" });
});

test.each([
  ["one private answer among public ones", "https://mixed.test", ["93.184.216.34", "10.0.0.1"]],
  ["plain http to a public address", "http://public.test", ["93.184.216.34"]],
  ["a decimal host", "https://2130706433", []],
  ["an octal host", "https://0177.0.0.1", []],
  ["a hexadecimal host", "https://0x7f000001", []],
  ["IPv4 inside IPv6", "https://[::ffff:127.0.0.1]", []],
])("%s is refused before any connection", async (_, origin, addresses) => {
  const { post, dialled } = transportOf({
    networks: [],
    resolve: async () => addresses,
    dial: () => new net.Socket(),
  });
  expect(await post(origin)).toMatchObject({ kind: "failed", reason: "blocked" });
  expect(dialled).toEqual([]);
});

test("a peer that is not the address checked is refused", async () => {
  const receiver = await receiverOf();
  const { post } = transportOf({ networks: [], resolve: async () => ["93.184.216.34"] });
  expect(await post(`https://diverted.test:${receiver.port}`)).toMatchObject({
    kind: "failed",
    reason: "blocked",
  });
  expect(receiver.requests).toEqual([]);
});

test.each([
  ["a header's value", { headers: ["a", "b\r\nc: d"] }],
  ["a header's name", { headers: ["a: b\r\nc", "d"] }],
  ["a header beyond Latin-1", { headers: ["a", "b\u010d\u010ac: d"] }],
  ["the path", { path: "/ HTTP/1.1\r\n\r\nGET /" }],
])("%s cannot add a line to the request", async (_, request) => {
  const server = await rawServer((socket) => socket.write(noContent));
  expect(await transportOf().post(server.url, request)).toMatchObject({ reason: "protocol" });
  expect(server.requests).toEqual([]);
});

test("a response's body is returned when it is asked for, whole and within its limit", async () => {
  const responses = [
    "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\ntoken",
    "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nto\r\n3\r\nken\r\n0\r\n\r\n",
    "HTTP/1.0 200 OK\r\n\r\ntoken",
    "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\ntok",
    "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\ntokens",
  ];
  const server = await rawServer((socket) => socket.end(responses.shift()));
  const post = () => transportOf().post(server.url, { maxResponseBytes: 5 });
  const whole = { status: 200, body: Buffer.from("token") };
  for (const expected of [whole, whole, whole, { reason: "reset" }, { reason: "protocol" }]) {
    expect(await post()).toMatchObject(expected);
  }
});

test("time spent on our side is not taken from the receiver, or the request is withheld", async () => {
  const receiver = await receiverOf();
  const { post } = transportOf();
  const late = { timeoutMs: 10_000, deadline: performance.now() + 4_000 };
  expect(await post(receiver.url, late)).toMatchObject({ kind: "withheld" });
  const neverChecked = { timeoutMs: 200, stillAllowed: hang };
  expect(await post(receiver.url, neverChecked)).toMatchObject({ kind: "withheld" });
  expect(receiver.requests).toEqual([]);
});

test("closing cancels what was written, and withholds what was waiting for a connection", async () => {
  const receiver = await receiverOf(hang);
  const { transport, post } = transportOf();
  const ends = [1, 2].map(() => post(receiver.url, { queue: { id: "one", mayOpen: 1 } }));
  await receiver.received();
  transport.close();
  expect(await Promise.all(ends)).toMatchObject([{ kind: "cancelled" }, { kind: "withheld" }]);
  expect(receiver.connections).toBe(1);
});
