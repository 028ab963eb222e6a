import { readFile } from "node:fs/promises";
import fastifyStatic from "@fastify/static";
import type { Database } from "@weave-outbox/store";
import type { FastifyInstance } from "fastify";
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
export async function consolePages(server: FastifyInstance, { db }: { db: Database }): Promise<void> {
  const page = await readFile(pageUrl, "utf8");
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
  portalPageRoutes(server, db, page);
  for (const address of ["/console", "/console/*"]) {
    server.get(address, (_request, reply) => reply.type("text/html; charset=utf-8").send(page));
  }
}
