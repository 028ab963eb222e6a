import { expect, test } from "vitest";
import { requireProgram, run } from "../deploy/programs.ts";
import { sharedInstallation } from "../harness/scenario.ts";
import { rawServer, transportOf } from "./rig.ts";
import { responses } from "./untidy-responses.ts";

const weave = sharedInstallation();

test("curl reports 200 for each of these responses", async (context) => {
  const curl = requireProgram(context, "curl");
  for (const [name, response] of responses) {
    const { url } = await rawServer((socket) => socket.end(response, "latin1"));
    const flags = ["-q", "--noproxy", "*", "-s", "-o", "/dev/null", "-w", "%{http_code}", "-d", "{}"];
    // It prints the status even where it goes on to complain of the body.
    const { stdout } = await run(curl, [...flags, url]).catch((error) => error);
    expect(stdout, name).toBe("200");
  }
});

test("each of them is recorded as one ACK", async () => {
  const tenant = await weave.newTenant();
  const servers = new Map();
  for (const [name, response] of responses) {
    const server = await rawServer((socket) => socket.write(response, "latin1"));
    servers.set((await tenant.subscribeByUrl(server)).id, { name, server });
  }
  await tenant.emit();
  for (const delivery of await tenant.until({ status: "delivered" }, responses.length)) {
    const { name, server } = servers.get(delivery.subscription_id);
    expect(await tenant.attempts(delivery), name).toMatchObject([{ outcome: "ACK", http_status: 200 }]);
    expect(server.requests, name).toHaveLength(1);
  }
});

test.each(responses)(
  "only a clean response leaves its connection for reuse: %s",
  async (_, response, reusable) => {
    const server = await rawServer((socket) => socket.write(response, "latin1"));
    const { post } = transportOf();
    for (const _ of [1, 2]) expect(await post(server.url, { reuse: "any" })).toMatchObject({ status: 200 });
    expect(server.sockets).toHaveLength(reusable ? 1 : 2);
  },
);

test.each([
  ["only 100 Continue", "HTTP/1.1 100 Continue\r\n\r\n", { reason: "reset" }],
  ["only 101", "HTTP/1.1 101 Switching Protocols\r\n\r\n", { reason: "reset" }],
  ["a status of four digits", "HTTP/1.1 2000 OK\r\n\r\n", { reason: "protocol" }],
  ["a status below 100", "HTTP/1.1 020 OK\r\n\r\n", { reason: "protocol" }],
  ["a 200 inside a 500", "HTTP/1.1 500 Oops\r\n\r\nHTTP/1.1 200 OK\r\n\r\n", { status: 500 }],
  ["an untidy 503", "HTTP/1.1 503 Busy\nRetry-After : 7\n\n", { status: 503, retryAfter: "7" }],
])("%s acknowledges nothing", async (_, response, expected) => {
  const server = await rawServer((socket) => socket.end(response));
  expect(await transportOf().post(server.url)).toMatchObject(expected);
});
