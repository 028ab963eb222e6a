import { sessionBearer } from "@weave-outbox/core";
import type { FastifyReply, FastifyRequest } from "fastify";

type Purpose = "session" | "sign_in";

/** No script reads these and, over https, no other host of the same site can set them. */
export class Cookies {
  readonly #secure: boolean;

  constructor(publicUrl: string) {
    this.#secure = publicUrl.startsWith("https:");
  }

  read(request: FastifyRequest, purpose: Purpose): string | undefined {
    return request.server.parseCookie(request.headers.cookie ?? "")[this.#name(purpose)];
  }

  write(reply: FastifyReply, purpose: Purpose, value: string, maxAge: number): void {
    // The provider sends the browser back from another site, and a strict cookie would stay behind.
    const sameSite = purpose === "sign_in" ? "lax" : "strict";
    const options = { path: "/", httpOnly: true, secure: this.#secure, sameSite, maxAge } as const;
    reply.header("set-cookie", reply.server.serializeCookie(this.#name(purpose), value, options));
  }

  clear(reply: FastifyReply, purpose: Purpose): void {
    this.write(reply, purpose, "", 0);
  }

  /**
   * The session's token, if the console itself made the request. Another origin's page cannot set the
   * Authorization header, nor hide from Sec-Fetch-Site if a proxy's CORS headers should let it.
   */
  sessionOf(request: FastifyRequest): string | undefined {
    const { authorization, "sec-fetch-site": site = "same-origin" } = request.headers;
    const isConsole = authorization === `Bearer ${sessionBearer}` && site === "same-origin";
    return isConsole ? this.read(request, "session") : undefined;
  }

  #name(purpose: Purpose): string {
    return `${this.#secure ? "__Host-" : ""}weave_${purpose}`;
  }
}
