import { createVerifier } from "@weave-outbox/receiver";
import { Webhook } from "standardwebhooks";
import { medians, now } from "./rig/figures.ts";
import { compare } from "./rig/report.ts";
import { secret } from "./rig/rig.ts";
import { sampleData } from "./rig/sample-data.ts";

function rateOf(verify) {
  const startedAt = now();
  let calls = 0;
  for (; now() < startedAt + 400; calls++)
    if (verify().data.n !== 1) throw new Error("The wrong data came back.");
  return { rate: (1000 * calls) / (now() - startedAt) };
}

export default async function () {
  const theirs = new Webhook(secret);
  const ours = createVerifier({ secret });
  for (const [size, bytes] of Object.entries({ "500 bytes": 500, "20 kB": 20_000 })) {
    const at = new Date();
    const text = `{"type":"order.paid","timestamp":"${at.toISOString()}","data":${sampleData(1, bytes)}}`;
    const body = Buffer.from(text);
    const headers = {
      host: "example.com",
      "content-type": "application/json",
      "content-length": `${body.length}`,
      "webhook-id": "msg_1",
      "webhook-timestamp": `${Math.floor(at.getTime() / 1000)}`,
      "webhook-signature": theirs.sign("msg_1", at, text),
    };
    const { kit, peer } = await medians(3, {
      kit: async () => rateOf(() => ours({ headers, body })),
      peer: async () => rateOf(() => theirs.verify(body, headers)),
    });
    compare(`Verify and parse, ${size}`, kit.rate, "/s", ["standardwebhooks", peer.rate]);
  }
}
