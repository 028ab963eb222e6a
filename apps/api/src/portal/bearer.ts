import { portalTokenPrefix } from "@weave-outbox/core";
import type { FastifyRequest } from "fastify";

const linkHeader = new RegExp(`^bearer +${portalTokenPrefix}`, "i");

/** Whether the request claims to be a customer's. The token may not be good. */
export function carriesLinkToken({ headers }: FastifyRequest): boolean {
  return linkHeader.test(headers.authorization ?? "");
}
