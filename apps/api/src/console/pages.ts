import { readFile } from "node:fs/promises";
import fastifyStatic from "@fastify/static";
import type { FastifyInstance } from "fastify";
import type { Services } from "../call.ts";
import { portalPageRoutes } from "../portal/page.ts";
import { securityPolicy } from "./security-policy.ts";

const pageUrl = new URL(import.meta.resolve("@weave-outbox/console/index.html"));

const headers = {
  "content-security-policy": securityPolicy(),
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

/** Serves the console's files. Every other address under /console/ is its one page, which routes itself. */
export async function consolePages(
  server: FastifyInstance,
  { services }: { services: Services },
): Promise<void> {
  const built = await readFile(pageUrl, "utf8");
  const page = built.replaceAll('"./assets/', `"${services.settings.basePath}/console/assets/`);
  server.addHook("onRequest", async (_request, reply) => {
    reply.headers(headers);
  });
  // One route a file, so that a tenant may be named `assets` too. The names carry a hash of the content.
  await server.register(fastifyStatic, {
    root: new URL("assets", pageUrl),
    prefix: "/console/assets/",
    wildcard: false,
    immutable: true,
    maxAge: "365d",
  });
  portalPageRoutes(server, services, page);
  for (const address of ["/console", "/console/*"]) {
    server.get(address, (_request, reply) => reply.type("text/html; charset=utf-8").send(page));
  }
}
