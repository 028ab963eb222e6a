import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createVerifier, toNodeListener, type VerifyOptions } from "@weave-outbox/receiver";
import { UsageError } from "../failure.ts";
import { note } from "../output/print.ts";
import { receiveWebhooks } from "./receive-webhooks.ts";
import { chooseSource, type ListenFlags } from "./sources.ts";

export async function runListener(flags: ListenFlags): Promise<void> {
  const source = await chooseSource(flags);
  const port = flags.port ?? source.port ?? 9000;
  const server = createServer();
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: NodeJS.ErrnoException) => {
    throw new UsageError(`Cannot listen on port ${port} (${error.code}). Choose another with --port.`);
  });
  const url = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const stopped = Promise.race(["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => once(process, signal)));
  try {
    // A delivery can come before the answer that holds its secret, and then waits for it.
    const opening = source.open(url).then(requireUsable);
    const receiving = opening.then(
      (options) => receiveWebhooks(options, source, flags),
      () => async () => new Response(null, { status: 503 }),
    );
    server.on(
      "request",
      toNodeListener(async (request) => (await receiving)(request)),
    );
    note(`Listening on ${url.origin} for the ${(await opening).format} format. Stop with Ctrl-C.`);
    await stopped;
  } finally {
    server.close().closeAllConnections();
    await source.close?.();
  }
}

function requireUsable(options: VerifyOptions): VerifyOptions {
  try {
    createVerifier(options);
    return options;
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}
