import { scopeNameSchema, sessionBearer } from "@weave-outbox/core";
import type { Logger } from "@weave-outbox/runtime";
import { authenticate, type Caller } from "@weave-outbox/store";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { AuthorizationResponseError } from "openid-client";
import type { Services } from "../call.ts";
import { consoleUrl } from "../console/signed-in-url.ts";
import { Cookies } from "./cookies.ts";
import { type Challenge, isRefusal, Provider, reasonOf } from "./provider.ts";
import { Sealer } from "./sealing.ts";
import { Sessions, SignInRefused } from "./sessions.ts";

/** Where the person was going: a scope, and what follows it in the console's address. */
interface Destination {
  scope: string[];
  page: string;
}

/** A sign-in under way. The browser carries it, sealed, so that any replica can finish it. */
interface Pending extends Challenge, Destination {
  expiresAt: number;
}

export interface SignIn {
  sessions: Sessions;
  cookies: Cookies;
}

const pendingSeconds = 600;
// Browsers drop a cookie of over 4 kB.
const maxPageLength = 1_000;

export function createSignIn(services: Services, logger: Logger): SignIn | undefined {
  const { oidc } = services.settings;
  return (
    oidc && {
      sessions: new Sessions(new Provider(oidc), services, logger),
      cookies: new Cookies(oidc.publicUrl),
    }
  );
}

/** The routes that a browser follows to sign in and out. They are no part of the API's operations. */
export function signInRoutes(
  server: FastifyInstance,
  services: Services,
  logger: Logger,
  signIn?: SignIn,
): void {
  async function personOf(request: FastifyRequest): Promise<Caller | undefined> {
    const token = signIn?.cookies.sessionOf(request);
    const [caller] = token ? await authenticate(services.db, [{ token }]) : [];
    return caller?.isPerson ? caller : undefined;
  }

  server.get("/auth/status", async (request) => ({
    enabled: signIn !== undefined,
    signed_in: (await personOf(request)) !== undefined,
  }));
  server.post("/auth/sign-out", async (request, reply) => {
    const person = await personOf(request);
    if (signIn && person) {
      await signIn.sessions.end(person, "sign-out", request.id);
      signIn.cookies.clear(reply, "session");
    }
    return reply.code(204).send();
  });
  if (!signIn) return;

  const { sessions, cookies } = signIn;
  const { provider } = sessions;
  const { publicUrl, issuer, sessionSeconds } = provider.settings;
  const sealer = new Sealer<Pending>(services.keyring, "sign-in", issuer);

  function refuse(reply: FastifyReply, error: unknown, to?: Destination): FastifyReply {
    const refusal = refusalFor(error);
    logger.warn({ request_id: reply.request.id, refusal, reason: reasonOf(error) }, "a sign-in was refused");
    return reply.redirect(
      `${to ? consoleUrl(publicUrl, to.scope, to.page) : `${publicUrl}/console/`}#refused=${refusal}`,
      303,
    );
  }

  server.get("/auth/sign-in", async (request, reply) => {
    const to = destinationOf(request.query as Record<string, unknown>);
    try {
      const { url, challenge } = await provider.begin();
      const { keyId, ciphertext } = sealer.seal({
        ...challenge,
        ...to,
        expiresAt: Date.now() + 1_000 * pendingSeconds,
      });
      cookies.write(reply, "sign_in", `${keyId}.${ciphertext}`, pendingSeconds);
      return reply.redirect(url.href, 303);
    } catch (error) {
      return refuse(reply, error, to);
    }
  });

  server.get("/auth/callback", async (request, reply) => {
    const [keyId = "", ciphertext = ""] = cookies.read(request, "sign_in")?.split(".") ?? [];
    const pending = sealer.open({ keyId, ciphertext });
    const { search, searchParams } = new URL(request.url, publicUrl);
    try {
      if (!pending || pending.expiresAt < Date.now() || pending.state !== searchParams.get("state"))
        throw new SignInRefused("stale", "This browser has no sign-in under way with that state.");
      cookies.clear(reply, "sign_in");
      const { token, scope } = await sessions.start(
        await provider.finish(search, pending),
        pending.scope,
        request.id,
      );
      cookies.write(reply, "session", token, sessionSeconds);
      const isAsWanted = scope === null || scope.join("/") === pending.scope.join("/");
      const url = isAsWanted
        ? consoleUrl(publicUrl, pending.scope, pending.page)
        : consoleUrl(publicUrl, scope, "start");
      return reply.redirect(`${url}#token=${sessionBearer}`, 303);
    } catch (error) {
      return refuse(reply, error, pending);
    }
  });
}

/** Only parts of an address under /console/, so that signing in can lead nowhere else. */
function destinationOf({ scope, page }: Record<string, unknown>): Destination {
  const names = String(scope).split("/");
  const isScope = names.length === 3 && names.every((name) => scopeNameSchema.safeParse(name).success);
  const isPage = typeof page === "string" && page.length <= maxPageLength && /^[!-"$-~]*$/.test(page);
  return { scope: isScope ? names : ["default", "default", "default"], page: isPage ? page : "" };
}

function refusalFor(error: unknown): SignInRefused["refusal"] {
  if (error instanceof SignInRefused) return error.refusal;
  if (error instanceof AuthorizationResponseError && error.error === "access_denied") return "denied";
  return isRefusal(error) ? "stale" : "failed";
}
