import { visibleText } from "@weave-outbox/core/visible-text";
import { createHandler, type Handler, type VerifyOptions, type WebhookEvent } from "@weave-outbox/receiver";
import { note } from "../output/print.ts";
import type { ListenFlags, Source } from "./sources.ts";

const forwardTimeoutMs = 30_000;

/** Verifies, prints and forwards. A request that does not verify is tried again with the source's latest secret. */
export function receiveWebhooks(first: VerifyOptions, { refresh }: Source, flags: ListenFlags): Handler {
  let options = first;
  // Each reading of a secret is audited, so requests that fail together share one.
  let refreshing: Promise<VerifyOptions> | undefined;
  return async (request) => {
    const copy = request.clone();
    let outcome = await receive(request, options, flags);
    if (refresh && outcome.response.status === 401) {
      refreshing ??= refresh()
        .catch((error: Error) => {
          note(`Could not read the secret again: ${error.message}`);
          return options;
        })
        .finally(() => {
          refreshing = undefined;
        });
      options = await refreshing;
      outcome = await receive(copy, options, flags);
    }
    if (outcome.error) note(`Not acknowledged: ${outcome.error.message}`);
    return outcome.response;
  };
}

async function receive(
  request: Request,
  options: VerifyOptions,
  flags: ListenFlags,
): Promise<{ response: Response; error?: Error }> {
  let error: Error | undefined;
  const response = await createHandler({
    ...options,
    slowAcceptMs: Number.POSITIVE_INFINITY,
    onError(cause) {
      error = cause as Error;
    },
    async accept(event) {
      print(event, flags.output);
      if (flags.forward) await forward(flags.forward, request.headers, event.body);
    },
  })(request);
  return { response, error };
}

function print({ id, type, body }: WebhookEvent, output: ListenFlags["output"]): void {
  // In JSON a line break can only stand between tokens, where a space does as well.
  const line = body.replace(/[\r\n\t]/g, " ");
  console.log(
    visibleText(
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
      throw new Error(`${url} did not respond. Is the application running?`);
    },
  );
  await response.body?.cancel();
  if (!response.ok) throw new Error(`${url} returned ${response.status}.`);
  note(`Forwarded to ${url}: ${response.status}`);
}
