// A TCP proxy that holds everything for a millisecond or a little more, each way.
import { connect, createServer } from "node:net";
import { now } from "./figures.ts";

function relay(from, to) {
  const held = [];
  function release() {
    while (held.length > 0 && held[0].due <= now()) to.write(held.shift().chunk);
    // Timers count whole milliseconds, and may fire early.
    if (held.length > 0) setTimeout(release, 1);
  }
  from.on("data", (chunk) => held.push({ chunk, due: now() + 1 }) === 1 && setTimeout(release, 1));
  from.on("error", () => {}).on("close", () => to.destroy());
}

const server = createServer({ noDelay: true }, (client) => {
  const database = connect({ host: "127.0.0.1", port: Number(process.env.DATABASE_PORT), noDelay: true });
  relay(client, database);
  relay(database, client);
});
process.on("disconnect", () => process.exit());
server.listen(0, "127.0.0.1", () => process.send(server.address().port));
