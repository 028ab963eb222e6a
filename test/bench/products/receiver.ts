import { EventEmitter, once } from "node:events";
import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createAuthority } from "../../harness/certificates.ts";
import { idleLimitsSeconds } from "../everyday/traffic.ts";
import { forkScript } from "../rig/rig.ts";

const root = createAuthority("root", { keyType: "rsa" });
const certificates = {
  trusted: createAuthority("issuer", { keyType: "rsa", parent: root }).issue("127.0.0.1"),
  untrusted: createAuthority("stranger").issue("127.0.0.1"),
};

export const trustedRoot = path.join(tmpdir(), "root.pem");
writeFileSync(trustedRoot, root.cert);

export async function startReceiver(SIGNATURE) {
  const child = forkScript("products/receiver-process.ts", { SIGNATURE });
  const messages = new EventEmitter();
  child.on("message", ({ accepted, answer }) =>
    messages.emit(accepted ? "accepted" : "answer", accepted ?? answer),
  );
  const ask = async (message) => child.send(message) && (await once(messages, "answer"))[0];
  const counts = () => ask({});
  await counts();
  return {
    stop: child.end,
    counts,
    /** Opens this many origins that answer in that manner, over TLS if a kind of certificate is named. */
    async open(count, manner, certificate?) {
      const origins = await ask({ count, certificate: certificates[certificate], idleLimitsSeconds });
      return origins.map((origin) => `${origin}/${manner}`);
    },
    /** Calls `listener` with the event's number, the endpoint's and the time. Answers a way to stop. */
    onAccepted(listener) {
      function each(list) {
        for (let at = 0; at < list.length; at += 3) listener(list[at], list[at + 1], list[at + 2]);
      }
      messages.on("accepted", each);
      return () => messages.off("accepted", each);
    },
  };
}
