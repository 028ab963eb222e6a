// Lets a tenant's own pages call the API with a link's token.
import {
  type Operation,
  type OperationName,
  operations,
  Problem,
  routes,
  scopeNameSchema,
} from "@weave-outbox/core";
import { type Database, readPortalSettings } from "@weave-outbox/store";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { routeUrl } from "../http/route-url.ts";

type Request = FastifyRequest<{ Params: { tenant?: string } }>;

/** `https://*.example.com` stands for every host under that name, as it does in a content security policy. */
function isListed(origins: string[], origin: string): boolean {
  return origins.some((listed) => {
    const [scheme, domain] = listed.split("*");
    return domain === undefined
      ? listed === origin
      : origin.startsWith(scheme ?? "") && origin.endsWith(domain);
  });
}

/** Lets the calling page read the response, if the path's tenant lists its origin. */
export async function shareIfListed(
  db: Database,
  { headers, params }: Request,
  reply: FastifyReply,
): Promise<boolean> {
  const { origin } = headers;
  const tenant = scopeNameSchema.safeParse(params.tenant).data;
  if (!origin || !tenant || headers["sec-fetch-site"] === "same-origin") return false;
  if (!isListed((await readPortalSettings(db, tenant)).origins, origin)) return false;
  reply.headers({
    "access-control-allow-origin": origin,
    "access-control-expose-headers": "retry-after, x-weave-request-id",
    vary: "origin",
  });
  return true;
}

/** A browser asks first, without the token. Only the routes that a link may call are offered. */
export function preflightRoutes(server: FastifyInstance, db: Database): void {
  const methodsAt = new Map<string, string[]>();
  for (const [name, [method, path]] of Object.entries(routes)) {
    const { portal }: Operation = operations[name as OperationName];
    if (portal) methodsAt.set(path, [...(methodsAt.get(path) ?? []), method]);
  }
  for (const [path, methods] of methodsAt) {
    server.options(routeUrl(path), { schema: { hide: true } }, async (request: Request, reply) => {
      if (!(await shareIfListed(db, request, reply))) {
        throw new Problem(
          "WV-FORBIDDEN",
          "This origin is not listed. Add it with `weave portal set --origins`.",
        );
      }
      return reply
        .code(204)
        .headers({
          "access-control-allow-methods": methods.join(", "),
          "access-control-allow-headers": "authorization, content-type, traceparent, tracestate",
          "access-control-max-age": "60",
        })
        .send();
    });
  }
}
