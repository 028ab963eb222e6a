import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import {
  createHandler,
  createVerifier,
  toNodeListener,
  type VerifyOptions,
  type WebhookEvent,
} from "@weave-outbox/receiver";
import { UsageError } from "../failure.ts";
import { note } from "../output/print.ts";
import { terminalText } from "../output/terminal-text.ts";
import { chooseSource, type ListenFlags } from "./sources.ts";

const forwardTimeoutMs = 30_000;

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
    const handle = (request: Request): Promise<Response> =>
      opening.then(
        (options) => receive(request, options, flags),
        () => new Response(null, { status: 503 }),
      );
    server.on("request", toNodeListener(handle));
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

function receive(request: Request, options: VerifyOptions, flags: ListenFlags): Promise<Response> {
  return createHandler({
    ...options,
    slowAcceptMs: Number.POSITIVE_INFINITY,
    onError: (error) => note(`Not acknowledged: ${(error as Error).message}`),
    async accept(event) {
      print(event, flags.output);
      if (flags.forward) await forward(flags.forward, request.headers, event.body);
    },
  })(request);
}

function print({ id, type, body }: WebhookEvent, output: ListenFlags["output"]): void {
  // In JSON a line break can only stand between tokens, where a space does as well.
  const line = body.replace(/[\r\n\t]/g, " ");
  console.log(
    terminalText(
      output === "json"
        ? `{"id":${JSON.stringify(id)},"type":${JSON.stringify(type ?? null)},"body":${line}}`
        : `verified  ${type ?? "-"}  ${id}  ${line}`,
    ),
  );
}

/** Keeps the signature, so that the application verifies as it will in production. */
async function forward(url: string, received: Headers, body: string): Promise<void> {
  const headers = [...received].filter(
    ([name]) => !/^(host|connection|content-length|transfer-encoding)$/.test(name),
  );
  const signal = AbortSignal.timeout(forwardTimeoutMs);
  const response = await fetch(url, { method: "POST", headers, body, signal, redirect: "manual" }).catch(
    () => {
      throw new Error(`${url} did not answer. Is the application running?`);
    },
  );
  await response.body?.cancel();
  if (!response.ok) throw new Error(`${url} answered ${response.status}.`);
  note(`Forwarded to ${url}: ${response.status}`);
}
