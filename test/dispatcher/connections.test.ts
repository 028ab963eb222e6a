import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { seedEvents } from "../bench/rig/seeding.ts";
import { eventually, hang, startInstallation, startReceiver } from "../harness/index.ts";

async function setUp(handler?) {
  const [weave, receiver] = await Promise.all([
    startInstallation({ dispatcher: false }),
    startReceiver(handler),
  ]);
  onTestFinished(() => Promise.all([weave.stop(), receiver.stop()]).then(() => {}));
  return { weave, receiver };
}

test("a server that has stopped accepting gets few new connections, and the rest arrives on the old ones", async () => {
  const { weave, receiver } = await setUp();
  const neglected = [];
  const front = createServer({ pauseOnConnect: true }, (socket) => {
    if (receiver.connections >= 4) return neglected.push(socket);
    receiver.server.emit("connection", socket);
    socket.resume();
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of neglected) socket.destroy();
    front.close();
  });
  await weave.subscribe({ url: `http://127.0.0.1:${front.address().port}` });
  await seedEvents(weave.db, [weave], 600);

  await weave.startDispatcher({ WEAVE_DISPATCH_HTTP_MS: "9000" });
  await eventually(() => receiver.requests.length + neglected.length >= 600);
  expect(neglected.length).toBeGreaterThanOrEqual(4);
  expect(neglected.length).toBeLessThan(50);
});

test("a path that hangs does not keep another on its origin from connecting", async () => {
  const { weave, receiver } = await setUp(({ url }) => (url === "/hangs" ? hang() : 204));
  const arrivedAt = (path) => receiver.requests.filter(({ url }) => url === path).length;
  await weave.subscribe(receiver, { path: "/hangs" });
  await seedEvents(weave.db, [weave], 20);
  await weave.startDispatcher({ WEAVE_DISPATCH_HTTP_MS: "9000" });
  await eventually(() => arrivedAt("/hangs") === 8);

  await weave.subscribe(receiver, { path: "/answers" });
  await seedEvents(weave.db, [weave], 20);
  await eventually(() => arrivedAt("/answers") === 20);
  expect(arrivedAt("/hangs")).toBe(8);
  expect(receiver.requests[0].headers["user-agent"]).toBe("weave-outbox");
});
