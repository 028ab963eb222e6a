import { finished } from "node:stream/promises";
import { Problem } from "@weave-outbox/core";
import type { Service, ServiceContext } from "@weave-outbox/runtime";
import { ensureApplication } from "@weave-outbox/store";
import { problemResponse, writeProblem } from "../http/problem-reply.ts";
import { runApi } from "../run-api.ts";
import { type Handler, mountedAt } from "./mount.ts";
import { OwnCalls, type OwnRequest, ownToken, untilAborted } from "./own-calls.ts";
import { WorkInHand } from "./work-in-hand.ts";

export interface EmbeddedApi extends Service {
  url: string | undefined;
  handler: Handler;
  /** With these, a client acts as the application. */
  clientOptions: {
    baseUrl: string;
    token: string;
    fetch(url: string, request: OwnRequest): Promise<Response>;
  };
  /** Makes the application's principal now, and not at its first call. Fails if the tenant does not exist. */
  admitApplication(): Promise<unknown>;
}

interface Options {
  /** The tenant that the application acts in. */
  tenant: string;
  /** Whether it also opens a port of its own. */
  listens: boolean;
  /** Whether the application has said where it mounts the handler. */
  hasBasePath: boolean;
}

const stopped = new Problem("WV-UNAVAILABLE", "Weave has stopped in this process. Its log says why.");

/** The API inside an application's process: a handler for its server, and a way in for its own client. */
export async function startEmbeddedApi(
  context: ServiceContext,
  { tenant, listens, hasBasePath }: Options,
): Promise<EmbeddedApi> {
  const { settings, logger } = context;
  const ownCalls = new OwnCalls();
  const work = new WorkInHand();
  let isStopping = false;
  let key: Promise<Buffer> | undefined;

  function applicationKey(): Promise<Buffer> {
    key ??= ensureApplication(api.db, tenant)
      .then((found) => found ?? Promise.reject(noSuchTenant(tenant)))
      .catch((error) => {
        key = undefined;
        throw error;
      });
    return key;
  }

  function linkOrigin(): string {
    // A path alone is right for a frame or a link in the application's own page, whatever its origin.
    const origin = hasBasePath ? "" : api.url;
    if (origin !== undefined) return origin;
    const message =
      'A portal link needs an address. Tell startWeave where its handler is mounted, such as basePath: "/webhooks".';
    throw new Problem("WV-INTERNAL", message);
  }

  const api = await runApi(context, {
    listens,
    embedding: {
      linkOrigin,
      keyFor: (request) => (ownCalls.includes(request) ? applicationKey() : undefined),
    },
  });

  return {
    url: api.url,
    ready: api.ready,
    halted: api.halted,
    admitApplication: applicationKey,
    handler: mountedAt(hasBasePath ? settings.basePath : undefined, logger, (request, response) => {
      if (isStopping) return writeProblem(response, stopped);
      work.add(finished(response));
      api.server.routing(request, response);
    }),
    clientOptions: {
      baseUrl: `http://this-process${settings.basePath}`,
      token: ownToken,
      async fetch(url, request) {
        request.signal.throwIfAborted();
        if (isStopping) return problemResponse(stopped);
        return untilAborted(request.signal, work.add(ownCalls.send(api.server, url, request)));
      },
    },
    async stop(cancel) {
      isStopping = true;
      // A request whose body never arrives must not hold the application's shutdown for ever.
      const graceOver = new AbortController();
      const timer = setTimeout(() => graceOver.abort(), settings.dispatch.shutdownGraceMs);
      await work.finish(AbortSignal.any([cancel, graceOver.signal]));
      clearTimeout(timer);
      await api.stop(cancel);
    },
  };
}

function noSuchTenant(tenant: string): Problem {
  const message = `scope: there is no tenant named ${JSON.stringify(tenant)}. Give startWeave the same scope as migrate() or \`weave init\`.`;
  return new Problem("WV-NOT-FOUND", message);
}
