import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { IncomingHttpHeaders } from "node:http";
import type { FastifyInstance, InjectOptions } from "fastify";

export interface OwnRequest {
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
  signal: AbortSignal;
}

/** What the application's client has for a token. It is no secret, and sent over a network it opens nothing. */
export const ownToken = "application";

const ticketHeader = "x-weave-own-call";

/**
 * The calls of the application's own client, which reach the routes with no socket. Each carries a random
 * ticket that is made here, is never sent anywhere, and is good only while the call lasts.
 */
export class OwnCalls {
  readonly #tickets = new Set<unknown>();

  includes({ headers }: { headers: IncomingHttpHeaders }): boolean {
    return this.#tickets.has(headers[ticketHeader]) && headers.authorization === `Bearer ${ownToken}`;
  }

  async send(server: FastifyInstance, url: string, { method, headers, body }: OwnRequest): Promise<Response> {
    const { pathname, search } = new URL(url);
    const ticket = randomUUID();
    this.#tickets.add(ticket);
    try {
      const answer = await server.inject({
        method: method as InjectOptions["method"],
        url: pathname + search,
        headers: { ...headers, [ticketHeader]: ticket },
        payload: body,
      });
      return new Response(answer.body, {
        status: answer.statusCode,
        headers: answer.headers as Record<string, string>,
      });
    } finally {
      this.#tickets.delete(ticket);
    }
  }
}

/** Stops waiting when the signal aborts. The call goes on, as it would on a server whose caller has hung up. */
export function untilAborted<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result> {
  const done = new AbortController();
  const aborted = once(signal, "abort", { signal: done.signal }).then(() => Promise.reject(signal.reason));
  return Promise.race([work, aborted]).finally(() => done.abort());
}
