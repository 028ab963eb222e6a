import { once } from "node:events";
import { connect, createServer } from "node:net";

/** A loopback relay to the tests' database, which can fail as a network or a server does. */
export async function startDatabaseLink(databaseUrl) {
  const { hostname, port } = new URL(databaseUrl);
  const sockets = new Set();
  let state = "up";
  const server = createServer((near) => {
    if (state === "cut") return near.destroy();
    const far = connect(Number(port || 5432), hostname);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("data", (bytes) => state === "up" && to.write(bytes));
      from.on("error", () => {});
      from.on("close", () => sockets.delete(from) && to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const resetInto = (next) => {
    state = next;
    for (const socket of sockets) socket.destroy();
  };
  return {
    url: Object.assign(new URL(databaseUrl), { host: `127.0.0.1:${server.address().port}` }).href,
    /** Resets every connection, old and new. */
    cut: () => resetInto("cut"),
    /** Keeps connections open, and passes nothing on. */
    silence() {
      state = "silent";
    },
    mend: () => resetInto("up"),
    stop() {
      resetInto("cut");
      server.close();
    },
  };
}
