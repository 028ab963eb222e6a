import { type Operation, type OperationName, operations, Problem, routes } from "@weave-outbox/core";
import type { ServiceContext } from "@weave-outbox/runtime";
import type { Caller } from "@weave-outbox/store";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { Counter } from "prom-client";
import type { z } from "zod";
import { Call, type Handlers, type Services } from "../call.ts";
import { carriesLinkToken } from "../portal/bearer.ts";
import { preflightRoutes, shareIfListed } from "../portal/cross-origin.ts";
import type { SignIn } from "../sign-in/routes.ts";
import { Authenticator, type PathScope } from "./authenticator.ts";
import { readBody } from "./body.ts";
import { validate } from "./input.ts";
import { LoadLimit } from "./load-limit.ts";
import { serializerFor } from "./output.ts";
import { routeUrl } from "./route-url.ts";

const maxPendingRequests = 4_096;
const maxPendingBytes = 48 * 2 ** 20;
// Less than the whole, so that one caller's stalled uploads leave room for the others.
const maxPendingBytesPerCaller = 32 * 2 ** 20;

declare module "fastify" {
  interface FastifyContextConfig {
    operation?: OperationName;
  }
  interface FastifyRequest {
    caller: Caller;
    /** Each gives back something that the request took from a load limit. */
    releases: (() => void)[] | null;
  }
}

type Request = FastifyRequest<{ Params: PathScope & { id?: string } }>;

interface Parts {
  context: ServiceContext;
  services: Services;
  handlers: Handlers;
  signIn: SignIn | undefined;
}

/** Makes a route of each operation: admit, read, validate, handle, serialize. */
export async function operationRoutes(
  server: FastifyInstance,
  { context, services, handlers, signIn }: Parts,
): Promise<void> {
  const authenticator = new Authenticator(services.db, signIn, services.embedding);
  const pendingRequests = new LoadLimit(maxPendingRequests);
  const pendingBytes = new LoadLimit(maxPendingBytes);
  const callersBytes = new LoadLimit(maxPendingBytesPerCaller);
  const requests = new Counter({
    name: "weave_api_requests_total",
    help: "API requests completed, by operation and status.",
    labelNames: ["operation", "status"],
    registers: [context.registry],
  });

  server.decorateRequest("caller");
  server.decorateRequest("releases", null);
  server.setValidatorCompiler<z.ZodType>(({ schema }) => (input) => ({ value: validate(schema, input) }));
  server.setSerializerCompiler<z.ZodType>(({ schema }) => serializerFor(schema));
  // Not onResponse: a caller that hangs up gets no response, and its handler still holds the memory.
  server.addHook("onSend", (request, _reply, payload, done) => {
    for (const release of request.releases?.splice(0) ?? []) release();
    done(null, payload);
  });

  preflightRoutes(server, services.db);
  for (const name of Object.keys(routes) as OperationName[]) {
    const [method, path] = routes[name];
    const operation: Operation = operations[name];
    const { input, output, status = 200, maxBodyBytes: limit = 256 * 1024 } = operation;
    const handle = handlers[name] as (call: Call) => Promise<unknown>;
    const takesBody = input !== undefined && method !== "GET";

    server.route({
      method,
      url: routeUrl(path),
      config: { operation: name },
      bodyLimit: limit,
      schema: {
        ...(input && { [takesBody ? "body" : "querystring"]: input }),
        response: { [status]: output },
      },
      async preValidation(request: Request, reply) {
        const { headers, params } = request;
        request.releases = [pendingRequests.take(1)];
        // Before admission, so that the page can also read why it was refused.
        if (headers.origin && carriesLinkToken(request)) await shareIfListed(services.db, request, reply);
        request.caller = await authenticator.admit(request, params, operation);
        if (params.id?.includes("\0")) throw new Problem("WV-NOT-FOUND", "There is nothing by that name.");
        if (!takesBody) return;
        const bytes = Math.min(Number(headers["content-length"] ?? limit), limit);
        request.releases.push(callersBytes.take(bytes, request.caller.principalId));
        request.releases.push(pendingBytes.take(bytes));
        request.body = await readBody(request.raw, limit);
      },
      handler(request: Request, reply) {
        const given = input && (takesBody ? request.body : request.query);
        reply.code(status);
        return handle(new Call(services, request.caller, given, request.params.id ?? "", request));
      },
      onResponse(request, { statusCode: status }, done) {
        requests.inc({ operation: name, status });
        context.logger.debug({ request_id: request.id, operation: name, status }, "answered");
        done();
      },
    });
  }
}
