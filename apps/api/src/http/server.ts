import { randomUUID } from "node:crypto";
import {
  maxDataBytes,
  type Operation,
  type OperationName,
  operations,
  Problem,
  routes,
} from "@weave-outbox/core";
import { stringifyKeepingData } from "@weave-outbox/core/json";
import type { ServiceContext } from "@weave-outbox/runtime";
import fastify, { type FastifyInstance, type FastifyRequest } from "fastify";
import { Counter } from "prom-client";
import getRawBody from "raw-body";
import { Call, type Handlers, type Services } from "../call.ts";
import { consolePages } from "../console/pages.ts";
import { Authenticator, type PathScope } from "./authenticator.ts";
import { parseBody, validate } from "./input.ts";
import { LoadLimit } from "./load-limit.ts";
import { openApiDocument } from "./openapi.ts";
import { refuseConnection, replyWithProblem, requestTimeoutMs } from "./problem-reply.ts";

const maxPendingRequests = 4_096;
const maxPendingBytes = 48 * 2 ** 20;
// Less than the whole, so that one caller's stalled uploads leave room for the others.
const maxPendingBytesPerCaller = 32 * 2 ** 20;
const defaultBodyLimit = 256 * 1024;
const bodyLimits: Partial<Record<OperationName, number>> = {
  emitEvent: maxDataBytes + 16 * 1024,
  emitEvents: 8 * 2 ** 20,
  importSubscriptions: 8 * 2 ** 20,
};

export function createServer(
  { logger, registry }: ServiceContext,
  services: Services,
  handlers: Handlers,
  isReady: () => Promise<boolean>,
): FastifyInstance {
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
    frameworkErrors: (error, _request, reply) => replyWithProblem(reply, error, logger),
  });
  const authenticator = new Authenticator(services.db);
  const pendingRequests = new LoadLimit(maxPendingRequests);
  const pendingBytes = new LoadLimit(maxPendingBytes);
  const callersBytes = new LoadLimit(maxPendingBytesPerCaller);
  const requests = new Counter({
    name: "weave_api_requests_total",
    help: "API requests answered, by operation and status.",
    labelNames: ["operation", "status"],
    registers: [registry],
  });

  // A body is read only once its sender is known and there is room for it.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser("*", (_request, _body, done) => done(null));
  server.addHook("onRequest", (request, reply, done) => {
    reply.header("x-weave-request-id", request.id).header("cache-control", "no-store");
    done();
  });
  server.setErrorHandler((error, _request, reply) => replyWithProblem(reply, error, logger));
  server.setNotFoundHandler(() => {
    throw new Problem("WV-NOT-FOUND", "There is no such route. /openapi.json lists them.");
  });

  server.register(consolePages);
  server.get("/health/live", async () => ({ status: "ok" }));
  server.get("/health/ready", async () => {
    if (await isReady()) return { status: "ok" };
    throw new Problem("WV-UNAVAILABLE", "The database is not answering, or needs `weave migrate`.");
  });
  const document = JSON.stringify(openApiDocument());
  server.get("/openapi.json", (_request, reply) => reply.type("application/json").send(document));

  for (const name of Object.keys(routes) as OperationName[]) {
    const [method, path] = routes[name];
    const operation: Operation = operations[name];
    const handle = handlers[name] as (call: Call) => Promise<unknown>;
    const bodyLimit = bodyLimits[name] ?? defaultBodyLimit;

    const serve = async (request: FastifyRequest): Promise<unknown> => {
      const params = request.params as PathScope & { id?: string };
      const caller = await authenticator.admit(request.headers.authorization, params, operation);
      if (params.id?.includes("\0")) throw new Problem("WV-NOT-FOUND", "There is nothing by that name.");
      const run = (input: unknown): Promise<unknown> =>
        handle(
          new Call(
            services,
            caller,
            operation.input && validate(operation.input, input),
            params.id ?? "",
            request,
          ),
        );
      if (method === "GET" || !operation.input) return run(request.query);
      const length = request.headers["content-length"];
      const bytes = Math.min(Number(length ?? bodyLimit), bodyLimit);
      const readAndRun = async (): Promise<unknown> =>
        run(parseBody(await getRawBody(request.raw, { length, limit: bodyLimit })));
      return callersBytes.holding(bytes, () => pendingBytes.holding(bytes, readAndRun), caller.principalId);
    };

    server.route({
      method,
      url: path.replace(/\{(\w+)\}/g, ":$1"),
      bodyLimit,
      handler: async (request, reply) => {
        const answer = await pendingRequests.holding(1, () => serve(request));
        reply.code(operation.status ?? 200).type("application/json");
        return stringifyKeepingData(answer);
      },
      onResponse: (request, { statusCode: status }, done) => {
        requests.inc({ operation: name, status });
        logger.debug({ request_id: request.id, operation: name, status }, "answered");
        done();
      },
    });
  }
  return server;
}
