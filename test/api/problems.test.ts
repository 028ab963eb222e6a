import { randomUUID } from "node:crypto";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../harness/index.ts";
import { addEnvironment, expectProblem, sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });
const event = { type: "thing.happened", data: {} };
const byUrl = { name: "orders", url: "http://127.0.0.1/hook", event_types: ["*"] };
const onConnection = { name: "orders", connection_revision_id: randomUUID(), path: "/", event_types: ["*"] };
const nested = (levels) => `{"type":"deep","data":${"[".repeat(levels)}${"]".repeat(levels)}}`;
const sized = (bytes) => ({ type: "large", data: "x".repeat(bytes - 2) });

/** Opens a connection to the API and writes these bytes, whatever they are. */
function write(bytes) {
  const socket = connect(Number(new URL(weave.url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  socket.write(bytes);
  return socket;
}

const uploadHead = (path, length, token = weave.token) =>
  `POST ${path} HTTP/1.1\r\nhost: weave\r\nauthorization: Bearer ${token}\r\ncontent-length: ${length}\r\n\r\n`;

async function answerTo(bytes) {
  const [head, body] = (await text(write(bytes))).split("\r\n\r\n");
  const [statusLine, ...lines] = head.split("\r\n");
  const headers = new Headers(lines.map((line) => line.split(": ")));
  return { status: Number(statusLine.split(" ")[1]), headers, body: JSON.parse(body) };
}

test.each([
  ["events", "", "/type"],
  ["events", "[]", ""],
  ["events", "null", ""],
  ["events", '{"type":', ""],
  ["events", new Uint8Array([0x22, 0xff, 0x22]), ""],
  ["events", nested(257), ""],
  ["events", { type: "thing.happened" }, "/data"],
  ["events", { ...event, type: "two, words" }, "/type"],
  ["events", { ...event, type: "run.transition" }, "/type"],
  ["events", { ...event, type: "weave.test" }, "/type"],
  ["events", { ...event, idempotency_key: "a\0b" }, "/idempotency_key"],
  ["events", { ...event, ordering_key: "k".repeat(256) }, "/ordering_key"],
  ["events", { ...event, "a/b~c": 1 }, "/a~1b~0c"],
  ["events/batch", { events: [] }, "/events"],
  ["events/batch", { events: Array(1_001).fill(event) }, "/events"],
  ["events/batch", { events: [event, { ...event, type: "" }] }, "/events/1/type"],
  [`runs/${randomUUID()}/transitions`, { status: "done" }, "/status"],
  [`runs/${randomUUID()}/transitions`, { status: "running", output: "secret" }, "/output"],
  ["subscriptions", { ...byUrl, name: "-orders" }, "/name"],
  ["subscriptions", { ...byUrl, event_types: ["a", "*.paid"] }, "/event_types/1"],
  ["subscriptions", { ...byUrl, statuses: [302] }, "/statuses/0"],
  ["subscriptions", { ...byUrl, timeout_seconds: 31 }, "/timeout_seconds"],
  ["subscriptions", { ...byUrl, retry: { delays_seconds: [1], factor: 2 } }, "/retry"],
  ["subscriptions", { ...byUrl, format: "plain", envelope: false }, "/envelope"],
  ["subscriptions", { ...byUrl, secret: "short" }, "/secret"],
  ["subscriptions", { ...byUrl, headers: { "Webhook-Id": "1" } }, "/headers/Webhook-Id"],
  ["subscriptions", { ...byUrl, headers: { "X-Key": "1", "x-key": "2" } }, "/headers/x-key"],
  ["subscriptions", { ...byUrl, headers: { "X-Key": "a\r\nb: c" } }, "/headers/X-Key"],
  ["subscriptions", { ...byUrl, format: "weave", headers: { Authorization: "1" } }, "/headers"],
  ...["ftp://127.0.0.1/", "http://me:p%0Aw@127.0.0.1/", "http://127.0.0.1\0.1", "127.0.0.1"].map((url) => [
    "subscriptions",
    { ...byUrl, url },
    "/url",
  ]),
  ["subscriptions", { ...onConnection, principal_id: randomUUID() }, "/principal_id"],
  ["subscriptions", { ...onConnection, secret: "0123456789abcdef" }, "/secret"],
  ...["hook", "//host", "/a/../b", "/a/%2E%2e", "/a%3F/../b", "/a\\b", "/a%5Cb", "/a#b", "/a%0A", "/a b"].map(
    (path) => ["subscriptions", { ...onConnection, path }, "/path"],
  ),
])("bad body %#, for %s, is refused with a pointer to its fault", async (route, body, path) => {
  expectProblem(await weave.request("POST", `${weave.E}/${route}`, body), 422, "WV-VALIDATION", path);
});

test.each([
  "limit=0",
  "limit=101",
  "limit=1&limit=2",
  "cursor=abc",
  "status=lost",
  "event_id=1",
  "since=2026-10-20T09:30:00",
  "until=2026-02-30",
  "stauts=incident",
])("the query %s is refused by name", async (query) => {
  const response = await weave.request("GET", `${weave.E}/deliveries?${query}`);
  expectProblem(response, 422, "WV-VALIDATION", `/${query.split("=")[0]}`);
});

test("a malformed body is never quoted back", async () => {
  const { text } = await weave.request("POST", `${weave.E}/subscriptions`, '{"secret": whsec_hunter2}');
  expect(text).not.toContain("hunter2");
});

test("what does not exist is 404, whatever it is called", async () => {
  const paths = [
    "/nowhere",
    "/api/v1/tenants/nobody/projects",
    `${weave.T}/projects/a%00b/environments`,
    `${weave.P}/environments/nothing/events`,
    `${weave.P}/connector-descriptors/weave-smtp`,
    ...["events", "deliveries", "subscriptions", "connections", "connection-source-bindings"].flatMap(
      (kind) => [randomUUID(), "a'b", "%00"].map((id) => `${weave.E}/${kind}/${id}`),
    ),
  ];
  for (const path of paths) expectProblem(await weave.request("GET", path), 404, "WV-NOT-FOUND");
});

test("a record is not found through another environment", async () => {
  const [tenant, other] = [await weave.newTenant(), await weave.newTenant()];
  const subscription = await tenant.subscribe({ url: "http://127.0.0.1" });
  const { id } = await tenant.emit();
  const [delivery] = await tenant.deliveries();
  const records = [
    `events/${id}`,
    `deliveries/${delivery.id}`,
    `deliveries/${delivery.id}/attempts`,
    `subscriptions/${subscription.id}`,
    `connections/${subscription.connection_revision_id}`,
    `connection-source-bindings/${subscription.binding_id}`,
  ];
  for (const { E } of [other, await addEnvironment(tenant, "staging")]) {
    for (const record of records)
      expectProblem(await tenant.request("GET", `${E}/${record}`), 404, "WV-NOT-FOUND");
  }
});

test("a byte-order mark, CRLF and capitals give the same result as a clean request", async () => {
  const tenant = await weave.newTenant();
  const connection = await tenant.connect({ url: "HTTP://127.0.0.1:80/" });
  const request = { ...onConnection, connection_revision_id: connection.id.toUpperCase(), format: "Plain" };
  const body = `\uFEFF${JSON.stringify(request, null, 2).replaceAll("\n", "\r\n")}\r\n`;
  const E = tenant.E.replace(/[0-9a-f-]{36}/g, (id) => id.toUpperCase());
  expect(connection.config.baseUrl).toBe("http://127.0.0.1");
  expect(await tenant.ok("POST", `${E}/subscriptions/`, body)).toMatchObject({
    connection_revision_id: connection.id,
    format: "plain",
  });
});

test("data is accepted up to its limits, and refused past them", async () => {
  const post = (route, body) => weave.request("POST", `${weave.E}/${route}`, body);
  expect((await post("events", nested(256))).status).toBe(202);
  expect((await post("events", sized(2 ** 20))).status).toBe(202);
  expectProblem(await post("events", sized(2 ** 20 + 1)), 413, "WV-REQUEST-LIMIT", "/data");
  const batch = { events: [event, sized(2 ** 20 + 1)] };
  expectProblem(await post("events/batch", batch), 413, "WV-REQUEST-LIMIT", "/events/1/data");
});

test("an oversized body is refused before any of it is sent", async () => {
  expectProblem(await answerTo(uploadHead(`${weave.E}/events`, 2 ** 30)), 413, "WV-REQUEST-LIMIT");
});

test("what is not a readable HTTP request still gets a problem", async () => {
  expectProblem(await answerTo("nonsense\r\n\r\n"), 422, "WV-VALIDATION");
  expectProblem(
    await answerTo(`GET / HTTP/1.1\r\nx: ${"x".repeat(20_000)}\r\n\r\n`),
    413,
    "WV-REQUEST-LIMIT",
  );
  expectProblem(await weave.request("GET", `${weave.E}/events/%zz`), 422, "WV-VALIDATION");
  expectProblem(await weave.request("GET", `${weave.E}/connections/%zz`), 422, "WV-VALIDATION");
});

test("a connection that sends nothing is closed with no response, and half a request gets 408", async () => {
  const [silence, ...halves] = await Promise.all([
    text(write("")),
    answerTo("GET /health/live HTTP/1.1\r\n"),
    answerTo(`${uploadHead(`${weave.E}/events`, 100)}{`),
  ]);
  expect(silence).toBe("");
  for (const response of halves) expectProblem(response, 408, "WV-REQUEST-TIMEOUT");
});

test.each([
  [{ timeout_seconds: 31 }, "must be at most 30"],
  [{ timeout_seconds: "soon" }, "must be a number"],
  [{ retry: { delays_seconds: [-1] } }, "must be at least 0"],
  [{ event_types: [] }, "must have at least 1 item"],
  [{ name: "n".repeat(129) }, "must have at most 128 characters"],
  [{ statuses: [200.5] }, "must be a whole number"],
  [{ format: "xml" }, "must be one of weave, standard, plain, cloudevents, slack"],
])("a broken limit is named in plain words: %j", async (fields, message) => {
  const { body } = await weave.request("POST", `${weave.E}/subscriptions`, { ...byUrl, ...fields });
  expect(body.diagnostics).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test("one caller's stalled uploads get it 429, and leave room for others", async () => {
  const { token } = await weave.member(["publisher"]);
  const emit = (as) => weave.request("POST", `${weave.E}/events`, event, as);
  const stall = () => write(uploadHead(`${weave.E}/events/batch`, 8 * 2 ** 20, token));
  const uploads = [stall(), stall(), stall()];

  const refused = await eventually(async () => {
    // Four fill the room, but one that meets an emit in flight is refused and must be replaced.
    uploads.push(stall());
    const response = await emit(token);
    return response.status !== 202 && response;
  });
  expectProblem(refused, 429, "WV-REQUEST-CAPACITY");
  expect(refused.headers.get("retry-after")).toBe("1");
  expect((await emit(weave.token)).status).toBe(202);

  for (const upload of uploads) upload.destroy();
  await eventually(async () => (await emit(token)).status === 202);
});

test("the API's port has the health routes and no metrics", async () => {
  const paths = ["/health/live", "/health/ready", "/metrics"];
  const responses = await Promise.all(paths.map((path) => weave.request("GET", path, undefined, null)));
  expect(responses.map(({ status }) => status)).toEqual([200, 200, 404]);
});
