import { request } from "node:http";
import { text } from "node:stream/consumers";
import { createClient, rawJson } from "@weave-outbox/sdk";
import express from "express";
import fastify from "fastify";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../harness/index.ts";
import { scopePath, serve, sharedDatabase, tokenWith } from "./fixtures.ts";

const db = sharedDatabase();
const basePath = "/settings/webhooks";
const start = (more = {}) => db.start({ basePath, schedulerEnabled: false, ...more });
const ownPage = (_request, response) => response.end("the application's");
const clientAt = (origin, token) =>
  createClient({ baseUrl: origin + basePath, token, tenant: "acme", project: "shop", environment: "live" });

const servers = {
  "Express, under the path": ({ handler }) => serve(express().use(basePath, handler).use(ownPage)),
  "Express, as middleware": ({ handler }) => serve(express().use(handler).use(express.json()).use(ownPage)),
  "Express, in a router": ({ handler }) =>
    serve(express().use("/settings", express.Router().use("/webhooks", handler)).use(ownPage)),
  "Express, after express.raw()": ({ handler }) =>
    serve(
      express()
        .use(express.raw({ type: "*/*" }))
        .use(basePath, handler)
        .use(ownPage),
    ),
  async Fastify({ handler }) {
    const app = fastify({ forceCloseConnections: true });
    app.addHook("onRequest", (request, reply, next) => handler(request.raw, reply.raw, next));
    app.get("/settings/webhooks-help", async () => "the application's");
    onTestFinished(() => app.close());
    return app.listen({ host: "127.0.0.1", port: 0 });
  },
  "node:http": ({ handler }) =>
    serve((request, response) => handler(request, response, () => ownPage(request, response))),
};

test.each(Object.keys(servers))("in %s it serves its own routes and leaves the others", async (kind) => {
  const weave = await start();
  const origin = await servers[kind](weave);
  const get = (path) => fetch(origin + path);

  const remote = clientAt(origin, await tokenWith(weave.client, "backend"));
  const { id } = await remote.emitEvent({ type: "order.paid", data: rawJson('{"id": 9007199254740993}') });
  expect((await remote.readEvent(id)).data.text).toBe('{"id": 9007199254740993}');

  const { url } = await remote.createPortalLink({ event_types: ["order.paid"] });
  expect(url.startsWith(`${origin}${basePath}/console/`)).toBe(true);
  const portal = await fetch(url);
  expect(portal.headers.get("content-security-policy")).toContain("frame-ancestors 'self';");
  const assets = [...(await portal.text()).matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => path);
  expect(await Promise.all(assets.map(async (path) => (await get(path)).status))).toEqual([200, 200, 200]);
  expect(assets.every((path) => path.startsWith(`${basePath}/console/assets/`))).toBe(true);
  expect((await get(`${basePath}/console`)).headers.get("content-security-policy")).toContain(
    "frame-ancestors 'none'",
  );

  expect(await (await get(`${basePath}?a=b`)).json()).toMatchObject({ code: "WV-NOT-FOUND" });
  expect(await (await get(`${basePath}-help`)).text()).toBe("the application's");
});

test("after express.json(), requests work unless their data could have been changed", async () => {
  const weave = await start();
  const origin = await serve(
    express().use(express.json(), express.urlencoded()).use(basePath, weave.handler),
  );
  const token = await tokenWith(weave.client, "backend");
  const remote = clientAt(origin, token);
  const subscription = { name: "parsed", url: "http://127.0.0.1:9/é", event_types: ["none.such"] };
  expect(await remote.saveSubscription(subscription)).toMatchObject({ name: "parsed" });
  const post = (path, headers, body?) =>
    fetch(`${origin}${basePath}${scopePath}${path}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, ...headers },
      body,
    });
  expect((await post("/subscriptions/parsed/pause", { "content-type": "application/json" })).status).toBe(
    200,
  );

  await expect(
    remote.emitEvent({ type: "rounded.number", data: rawJson("[9007199254740993]") }),
  ).rejects.toThrow("before the application's body parsers");
  const asForm = await post(
    "/subscriptions",
    { "content-type": "application/x-www-form-urlencoded" },
    JSON.stringify(subscription),
  );
  expect((await asForm.json()).message).toContain("before the application's body parsers");
  expect(await db.sql("select from weave.events where type = 'rounded.number'")).toEqual([]);
});

test("a body that was read and thrown away gets an error, and does not hang", async () => {
  const weave = await start();
  const origin = await serve((request, response) =>
    text(request).then(() => weave.handler(request, response)),
  );
  const remote = clientAt(origin, await tokenWith(weave.client, "backend"));
  await expect(remote.createPortalLink({ event_types: ["a.b"] })).rejects.toThrow("Another parser has read");
});

test("a missing or wrong basePath is named", async () => {
  const [unsaid, wrong] = [await start({ basePath: undefined }), await start()];
  const origin = await serve(express().use("/one", unsaid.handler).use("/two", wrong.handler));
  const messageAt = async (path) => (await (await fetch(origin + path)).json()).message;
  expect(await messageAt("/one/console")).toContain('basePath: "/one"');
  expect(await messageAt("/two/console")).toContain(`mounted under /two, but basePath is "${basePath}"`);
  await expect(unsaid.client.createPortalLink({ event_types: ["a.b"] })).rejects.toThrow("basePath");
  expect((await fetch(`${await serve(unsaid.handler)}/health/ready`)).status).toBe(200);
  expect((await fetch(`${await serve(wrong.handler)}/health/ready`)).status).toBe(404);
});

test.each([
  [{}, basePath],
  [{ publicUrl: "https://app.example.com" }, `https://app.example.com${basePath}`],
  [{ publicUrl: "https://app.example.com/hooks/", basePath: undefined }, "https://app.example.com/hooks"],
])("with %j, links and OpenAPI start with %s", async (options, root) => {
  const weave = await start(options);
  const { url } = await weave.client.createPortalLink({ event_types: ["a.b"] });
  expect(url.split("/console/")[0]).toBe(root);
  const origin = await serve(weave.handler);
  const document = await (await fetch(`${origin}${new URL(root, origin).pathname}/openapi.json`)).json();
  expect(document.servers).toEqual([{ url: root }]);
  expect(Object.keys(document.paths)).toContain("/admin/tenants");
});

test("stop() finishes a request that has begun, and refuses the next", async () => {
  const weave = await start();
  let arrived = false;
  const origin = await serve((request, response) => {
    weave.handler(request, response);
    arrived = true;
  });
  const headers = { authorization: `Bearer ${await tokenWith(weave.client, "publisher")}` };
  const slow = request(`${origin}${basePath}${scopePath}/events`, { method: "POST", headers });
  const status = new Promise((resolve) => slow.on("response", ({ statusCode }) => resolve(statusCode)));
  slow.write('{"type": "slow.upload", ');
  await eventually(() => arrived);

  const stopped = weave.stop();
  expect((await fetch(`${origin}${basePath}/health/live`)).status).toBe(503);
  slow.end('"data": 1}');
  expect(await status).toBeLessThan(300);
  await stopped;
  expect(await db.sql("select from weave.events where type = 'slow.upload'")).toHaveLength(1);
  expect(await weave.ready()).toBe(false);
  await expect(weave.client.with({ maxRetries: 0 }).listEvents()).rejects.toThrow("Weave has stopped");
});
