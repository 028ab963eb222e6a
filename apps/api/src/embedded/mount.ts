// Where an application's server hands requests over.
import type { IncomingMessage, ServerResponse } from "node:http";
import { Problem } from "@weave-outbox/core";
import type { Logger } from "@weave-outbox/runtime";
import { writeProblem } from "../http/problem-reply.ts";
import { pathWithin } from "../http/route-url.ts";

/** Express takes the path that a handler is mounted under off `url`, and keeps it in the other two. */
type Request = IncomingMessage & { originalUrl?: string; baseUrl?: string };
export type Handler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;

/** Passes the requests under `basePath` to `serve`, and leaves the others to the application. */
export function mountedAt(basePath: string | undefined, logger: Logger, serve: Handler): Handler {
  return (request: Request, response, next) => {
    const url = request.originalUrl ?? request.url ?? "/";
    const fault = next && misplacement(basePath, request.baseUrl ?? "");
    if (fault) {
      logger.error(fault);
      writeProblem(response, new Problem("WV-INTERNAL", fault));
    } else if (pathWithin(basePath ?? "", url) !== undefined) {
      request.url = url;
      serve(request, response);
    } else if (next) {
      next();
    } else {
      writeProblem(response, new Problem("WV-NOT-FOUND", `Weave's routes are under ${basePath}/.`));
    }
  };
}

function misplacement(basePath: string | undefined, mountPath: string): string | undefined {
  if (basePath === undefined)
    return `Tell startWeave where its handler is mounted, such as basePath: "${mountPath || "/webhooks"}".`;
  // Express ignores letter case.
  if (pathWithin(mountPath.toLowerCase(), basePath.toLowerCase() || "/") !== undefined) return undefined;
  return `Weave's handler is mounted under ${mountPath}, but basePath is "${basePath || "/"}". Make them the same.`;
}
