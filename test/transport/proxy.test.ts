import { writeFileSync } from "node:fs";
import net from "node:net";
import path from "node:path";
import { freePort } from "@weave-outbox/local-postgres";
import { expect, onTestFinished, test } from "vitest";
import { requireProgram, startServer, testFolder } from "../deploy/programs.ts";
import { createAuthority } from "../harness/certificates.ts";
import { eventually, startInstallation } from "../harness/index.ts";
import { noRetries } from "../harness/scenario.ts";
import { acknowledged, listening, rawServer, receiverOf, secureServer, transportOf } from "./rig.ts";

const credentials = { username: "weave", password: "proxy-password-1" };
// The proxies dial from this address, so a receiver can tell who called.
const outgoing = "127.0.0.77";

const proxies = {
  http(context, port) {
    const file = path.join(testFolder(), "tinyproxy.conf");
    const login = `${credentials.username} ${credentials.password}`;
    writeFileSync(file, `Port ${port}\nListen 127.0.0.1\nBind ${outgoing}\nTimeout 60\nBasicAuth ${login}\n`);
    return startServer(requireProgram(context, "tinyproxy"), ["-d", "-c", file], port);
  },
  socks5(context, port) {
    const flags = `-i 127.0.0.1 -p ${port} -b ${outgoing} -u ${credentials.username} -P ${credentials.password}`;
    return startServer(requireProgram(context, "microsocks"), flags.split(" "), port);
  },
};
const protocols = Object.keys(proxies);

async function startProxy(context, protocol) {
  const port = await freePort();
  await proxies[protocol](context, port);
  return { protocol, host: "proxy.test", port, credentials };
}

test.for(protocols)("HTTPS goes through a %s proxy, on one kept tunnel", async (protocol, context) => {
  const authority = createAuthority();
  const server = await secureServer(authority.issue("hooks.test"));
  const { post } = transportOf({ proxy: await startProxy(context, protocol) });
  const request = { tls: { id: "private", authority: authority.cert }, reuse: "any" };
  for (const _ of [1, 2]) {
    expect(await post(`https://hooks.test:${server.port}`, request)).toMatchObject(acknowledged);
  }
  expect(server.sockets.map(({ remoteAddress }) => remoteAddress)).toEqual([outgoing]);
  expect(await post(`https://other.test:${server.port}`, request)).toMatchObject({ reason: "tls" });
});

test.for(protocols)(
  "behind a %s proxy, each failure is blamed on the right side",
  async (protocol, context) => {
    const [proxy, receiver] = [await startProxy(context, protocol), await receiverOf()];
    const closedPort = `http://127.0.0.1:${await freePort()}`;
    expect(await transportOf({ proxy }).post(closedPort)).toMatchObject({
      kind: "failed",
      reason: "connect",
    });

    const guarded = transportOf({ proxy, networks: [] });
    expect(await guarded.post(`https://inside.test:${receiver.port}`)).toMatchObject({ reason: "blocked" });
    expect(guarded.dialled).toEqual([]);

    for (const wrong of [undefined, { ...credentials, password: "wrong" }]) {
      const { post, logged } = transportOf({ proxy: { ...proxy, credentials: wrong } });
      expect(await post(receiver.url)).toMatchObject({ kind: "unavailable" });
      expect(logged).toEqual(["the proxy refused the credentials in WEAVE_EGRESS_PROXY"]);
    }
    expect(receiver.connections).toBe(0);
  },
);

test("the proxy is given the address that was checked, not the name, and its own rules block", async () => {
  const { port, requests } = await rawServer((socket) => socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  const proxy = { protocol: "http", host: "127.0.0.1", port };
  const { post } = transportOf({ proxy, resolve: async () => ["::1"] });
  expect(await post("https://hooks.test")).toMatchObject({ kind: "failed", reason: "blocked" });
  expect(requests).toEqual([expect.stringMatching(/^CONNECT \[::1\]:443 HTTP\/1.1\r\n/)]);
});

test.each([
  ["http", "hangs up", (socket) => socket.destroy()],
  ["http", "is another kind of server", (socket) => socket.write("220 ready\r\n")],
  ["socks5", "hangs up", (socket) => socket.destroy()],
  ["socks5", "is another kind of server", (socket) => socket.write("220 ready\r\n")],
  ["socks5", "never greets", () => {}],
])("a %s proxy that %s is our fault", async (protocol, _, onConnection) => {
  const { port } = await listening(net.createServer(onConnection));
  const { post, logged } = transportOf({ proxy: { protocol, host: "127.0.0.1", port } });
  expect(await post("https://hooks.test", { timeoutMs: 500 })).toMatchObject({ kind: "unavailable" });
  expect(logged).toEqual([expect.stringContaining("WEAVE_EGRESS_PROXY")]);
});

test.for(protocols)(
  "a %s proxy's outage spends no attempt, and logs no password",
  async (protocol, context) => {
    const [port, receiver] = [await freePort(), await receiverOf()];
    const callers = [];
    receiver.server.on("connection", ({ remoteAddress }) => callers.push(remoteAddress));
    const login = `${credentials.username}:${credentials.password}`;
    const env = { WEAVE_EGRESS_PROXY: `${protocol}://${login}@localhost:${port}`, WEAVE_LOG_LEVEL: "debug" };
    const weave = await startInstallation({ env });
    onTestFinished(weave.stop);
    await weave.subscribeByUrl(receiver, noRetries);
    await weave.emit();
    await eventually(() => weave.dispatcher.output().includes("WEAVE_EGRESS_PROXY cannot be reached"));

    await proxies[protocol](context, port);
    const [delivery] = await weave.until({ status: "delivered" });
    expect(await weave.attempts(delivery)).toMatchObject([{ outcome: "ACK" }]);
    expect(callers).toEqual([outgoing]);
    for (const secret of [credentials.password, btoa(login)]) {
      expect(weave.dispatcher.output() + weave.api.output()).not.toContain(secret);
    }
  },
);
