import { randomUUID } from "node:crypto";
import cookie from "@fastify/cookie";
import { Problem } from "@weave-outbox/core";
import { namingOptions, type ServiceContext } from "@weave-outbox/runtime";
import fastify, { type FastifyInstance, type FastifyReply } from "fastify";
import type { Handlers, Services } from "../call.ts";
import { consolePages } from "../console/pages.ts";
import { createSignIn, signInRoutes } from "../sign-in/routes.ts";
import { describeRoutes } from "./openapi.ts";
import { operationRoutes } from "./operation-routes.ts";
import { refuseConnection, replyWithProblem, requestTimeoutMs } from "./problem-reply.ts";
import { pathWithin } from "./route-url.ts";

export function createServer(
  context: ServiceContext,
  services: Services,
  handlers: Handlers,
  isReady: () => Promise<boolean>,
): FastifyInstance {
  const { logger, settings } = context;
  const { basePath } = settings;
  const refuse = (reply: FastifyReply, error: unknown): void =>
    replyWithProblem(reply, error, logger, services.embedding && namingOptions);
  const server = fastify({
    genReqId: () => randomUUID(),
    requestTimeout: requestTimeoutMs,
    // Node's own values would leave the limit up to a minute late.
    http: { headersTimeout: requestTimeoutMs, connectionsCheckingInterval: 1_000 },
    exposeHeadRoutes: false,
    // Requests that arrive while draining are still served, and told to close their connection.
    return503OnClosing: false,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 2_400 },
    clientErrorHandler: refuseConnection,
    frameworkErrors: (error, _request, reply) => refuse(reply, error),
    ...(basePath && { rewriteUrl: ({ url = "/" }: { url?: string }) => pathWithin(basePath, url) ?? url }),
  });

  // Fastify reads no body. An operation reads its own, once the sender is known and there is room for it.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser("*", (_request, _body, done) => done(null));
  server.addHook("onRequest", (request, reply, done) => {
    reply.header("x-weave-request-id", request.id).header("cache-control", "no-store");
    done();
  });
  server.setErrorHandler((error, _request, reply) => refuse(reply, error));
  server.setNotFoundHandler(() => {
    throw new Problem("WV-NOT-FOUND", `There is no such route. ${basePath}/openapi.json lists them.`);
  });

  server.register(consolePages, { services });
  server.get("/health/live", async () => ({ status: "ok" }));
  server.get("/health/ready", async () => {
    if (await isReady()) return { status: "ok" };
    throw new Problem("WV-UNAVAILABLE", "The database is not responding, or needs `weave migrate`.");
  });
  const signIn = createSignIn(services, logger);
  // No hook: only a session's request pays for reading cookies.
  server.register(cookie, { hook: false });
  signInRoutes(server, services, logger, signIn);
  describeRoutes(server, (settings.publicUrl ?? "") + basePath || "/");
  server.register(operationRoutes, { context, services, handlers, signIn });
  return server;
}
