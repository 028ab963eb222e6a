import { createSocket } from "node:dgram";
import { once } from "node:events";
import { isIPv4 } from "node:net";
import packet from "dns-packet";

const responseCodes = { SERVFAIL: 2, NXDOMAIN: 3 };

/**
 * A DNS server on loopback. `lookUp(name, type)` returns the name's addresses, "NXDOMAIN" or "SERVFAIL", or a
 * promise of one of those. `env` points a process at it.
 */
export async function startDnsServer(lookUp) {
  const socket = createSocket({ type: "udp4", recvBufferSize: 4 * 2 ** 20 });
  const asked = [];
  let stopped = false;
  socket.on("message", async (message, client) => {
    const { id, questions } = packet.decode(message);
    const [{ name, type }] = questions;
    asked.push({ name, type });
    const found = await lookUp(name.toLowerCase(), type);
    const answers = (Array.isArray(found) ? found : [])
      .filter((address) => isIPv4(address) === (type === "A"))
      .map((data) => ({ name, type, ttl: 0, data }));
    const flags = packet.RECURSION_DESIRED | packet.RECURSION_AVAILABLE | (responseCodes[found] ?? 0);
    const response = packet.encode({ type: "response", id, flags, questions, answers });
    if (!stopped) socket.send(response, client.port, client.address);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${socket.address().port}`;
  return {
    address,
    asked,
    env: { WEAVE_DNS_SERVERS: JSON.stringify([address]) },
    stop() {
      if (!stopped) socket.close();
      stopped = true;
    },
  };
}
