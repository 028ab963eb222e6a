// An application that runs the installed package as a library. It is compiled and run outside the checkout.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { migrate, startWeave, type WeaveOptions } from "weave-outbox/server";

const databaseUrl: string | undefined = process.argv[2];
const scope = "acme/shop/live";
await migrate({ databaseUrl, scope });
const weave = await startWeave({
  databaseUrl,
  scope,
  basePath: "/webhooks",
  schedulerEnabled: false,
  dispatchPollMs: 500,
  urlPrivateNetworks: ["127.0.0.0/8"],
  logger: console,
  logLevel: "error",
});
const server = createServer(weave.handler).listen(0, "127.0.0.1");
await once(server, "listening");
const { url } = await weave.client.createPortalLink({ event_types: ["order.paid"] });
const { status } = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}${url}`);
server.close();
await weave.stop();
console.log(status);

// These would compile if the types were lost.
export const refused: WeaveOptions[] = [
  // @ts-expect-error There is no such option.
  { databaseURL: "" },
  // @ts-expect-error A number is not given as text.
  { dispatchPollMs: "500" },
  // @ts-expect-error Nor is a list.
  { urlPrivateNetworks: "[]" },
];
