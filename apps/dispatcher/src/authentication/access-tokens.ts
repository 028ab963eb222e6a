import type { OAuth2Client } from "@weave-outbox/core";
import type { OutgoingRequest, RequestEnd, Send } from "../transport/request.ts";
import { readToken, tokenRequest } from "./token-request.ts";

/** A subscription's OAuth2 client. */
export interface TokenHolder {
  /** Changes whenever the credentials do. Equal ids share a token. */
  id: string;
  client: OAuth2Client;
  onFailure(cause: string): void;
}

interface HeldToken {
  kind: "token";
  authorization: string;
  /** Until when a 401 is no reason to replace it. */
  blamelessUntil: number;
  expiry: NodeJS.Timeout;
}

const maxLifeSeconds = 3_600;
const renewEarlySeconds = 30;
/** A receiver that refuses every token would otherwise cost one token for each delivery. */
const refusedAgainMs = 5_000;

/** OAuth2 access tokens, in memory only. Each holder has one token, or one request for it under way. */
export class AccessTokens {
  readonly #held = new Map<string, HeldToken>();
  readonly #fetching = new Map<string, Promise<HeldToken | RequestEnd>>();

  /** Adds a token to each request, and after a 401 repeats the request once with a new one. */
  authorize(holder: TokenHolder, send: Send): Send {
    return async (request) => {
      const sendWith = ({ authorization }: HeldToken): Promise<RequestEnd> =>
        send({ ...request, headers: [...request.headers, "Authorization", authorization] });
      const current = (blamelessMs: number): HeldToken | Promise<HeldToken | RequestEnd> =>
        this.#held.get(holder.id) ?? this.#fetchOnce(holder, send, request, blamelessMs);

      const token = await current(0);
      if (token.kind !== "token") return token;
      const first = await sendWith(token);
      if (first.kind !== "answered") return first;
      if (first.status < 300) token.blamelessUntil = 0;
      if (first.status !== 401 || performance.now() < token.blamelessUntil) return first;

      this.#drop(holder.id, token);
      const fresh = await current(refusedAgainMs);
      const second = fresh.kind === "token" ? await sendWith(fresh) : fresh;
      if (fresh.kind === "token" && second.kind === "answered" && second.status < 300)
        fresh.blamelessUntil = 0;
      // The receiver did get a request, so the attempt must not end as if nothing had been sent.
      if (second.kind === "withheld" || second.kind === "unavailable") return first;
      return { ...second, durationMs: first.durationMs + second.durationMs };
    };
  }

  #fetchOnce(
    holder: TokenHolder,
    send: Send,
    request: OutgoingRequest,
    blamelessMs: number,
  ): Promise<HeldToken | RequestEnd> {
    const fetching =
      this.#fetching.get(holder.id) ??
      send(tokenRequest(holder.client, request)).then((ended) => {
        this.#fetching.delete(holder.id);
        return this.#keep(holder, ended, blamelessMs);
      });
    this.#fetching.set(holder.id, fetching);
    return fetching;
  }

  #keep({ id, onFailure }: TokenHolder, ended: RequestEnd, blamelessMs: number): HeldToken | RequestEnd {
    if (ended.kind !== "answered" && ended.kind !== "failed") return ended;
    const token = readToken(ended);
    if ("cause" in token) {
      onFailure(token.cause);
      return { kind: "failed", reason: "token", durationMs: ended.durationMs, queuedMs: ended.queuedMs };
    }
    const lifeSeconds = Math.min(token.lifeSeconds ?? maxLifeSeconds, maxLifeSeconds);
    const keepSeconds = Math.max(lifeSeconds / 2, lifeSeconds - renewEarlySeconds);
    const held: HeldToken = {
      kind: "token",
      authorization: `Bearer ${token.value}`,
      blamelessUntil: performance.now() + blamelessMs,
      expiry: setTimeout(() => this.#drop(id, held), keepSeconds * 1000).unref(),
    };
    this.#held.set(id, held);
    return held;
  }

  /** Another request may have replaced it already, and the replacement stays. */
  #drop(id: string, token: HeldToken): void {
    clearTimeout(token.expiry);
    if (this.#held.get(id) === token) this.#held.delete(id);
  }
}
