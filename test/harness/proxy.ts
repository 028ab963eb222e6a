import { EventEmitter, once } from "node:events";
import { connect, createServer } from "node:net";

/** One process's way to whichever server is the primary. */
export async function startProxy(primaryAddress) {
  const sockets = new Set();
  const lost = new WeakSet();
  const sent = new EventEmitter();
  let state = "up";

  const server = createServer({ noDelay: true }, (near) => {
    if (state === "cut") return near.destroy();
    const far = connect({ ...primaryAddress(), noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("data", (bytes) => {
        if (lost.has(from)) return;
        to.write(bytes);
        for (const text of sent.eventNames()) if (bytes.includes(text)) sent.emit(text);
      });
      from.on("error", () => {});
      from.on("close", () => {
        sockets.delete(from);
        if (!lost.has(from)) to.end().resume();
      });
      if (state === "stalled") from.pause();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  function cut() {
    state = "cut";
    for (const socket of sockets) socket.destroy();
  }

  return {
    route: (url) => Object.assign(new URL(url), { host: `127.0.0.1:${server.address().port}` }).href,
    /** Resolves when a statement with this text has gone to the server and is not yet answered, or after the wait. */
    passing: (text, waitMs = 1_000) =>
      once(sent, text, { signal: AbortSignal.timeout(waitMs) }).catch(() => {}),
    /** Resets every connection, old and new, until mended. */
    cut,
    /** Holds every byte back until mended, when they all arrive late. */
    stall() {
      state = "stalled";
      for (const socket of sockets) socket.pause();
    },
    /** The open connections never carry another byte, and neither end is told. New ones work. */
    blackhole() {
      for (const socket of sockets) lost.add(socket);
    },
    mend() {
      state = "up";
      for (const socket of sockets) socket.resume();
    },
    stop() {
      cut();
      server.close();
    },
  };
}
