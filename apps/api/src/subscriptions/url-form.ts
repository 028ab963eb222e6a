import { isIP } from "node:net";
import { Problem, requestTarget } from "@weave-outbox/core";
import { findConnection, scopeKeys, type Transaction } from "@weave-outbox/store";
import type { Call } from "../call.ts";
import { planCredentials } from "../credentials/plan-credentials.ts";
import { takeLoginFromUrl } from "../credentials/resolve-auth.ts";
import { requireFitForPortal } from "../portal/confinement.ts";
import {
  finishPlan,
  optionsOf,
  type Plan,
  requireTurnToSave,
  type Save,
  type UrlRequest,
  withDefaults,
} from "./plan-save.ts";
import { requireReadAuthority } from "./revision-access.ts";

/** Plans a revision by URL, with its stored secrets. It belongs to the environment, so it outlives the caller. */
export async function planByUrl(tx: Transaction, save: Save, given: UrlRequest): Promise<Plan> {
  const { call, scope } = save;
  const request = withDefaults(save, takeLoginFromUrl(given));
  const { name, url } = request;
  const current = save.earlier.at(-1);
  requireTurnToSave(save, request);
  const options = optionsOf(save, request, "standard", null);
  if (!call.caller.portalLink) {
    if (!current) call.require("subscription.manage", [name], scope);
    requireReadAuthority(call, scopeKeys(scope), options.event_types);
  }
  if (save.portal) requireFitForPortal(save.earlier);
  const reviewed = current?.connection_id && (await findConnection(tx, scope, current.connection_id));
  if (reviewed) call.require("connection.manage", [reviewed.id, reviewed.name], scope);
  requireReachable(url, "/url", call);
  if (request.auth?.type === "oauth2") requireReachable(request.auth.token_url, "/auth/token_url", call);
  const { shown, changes, secret } = planCredentials(save, request, options.format);

  const unconnected = { connection_id: null, binding_id: null, signing_slot: null };
  const address = {
    kind: "url",
    url,
    path: requestTarget(url),
    principal_id: scope.environmentId,
    ...unconnected,
    ...shown,
  } as const;
  return { ...finishPlan(save, options, address, changes), secret };
}

/** Refuses what could never be sent to. A name is judged at each send, by what it resolves to then. */
function requireReachable(url: string, path: string, { services, caller }: Call): void {
  const { urlPolicy, settings } = services;
  const { protocol, hostname } = new URL(url);
  const host = hostname.replace(/^\[|\]$/g, "");
  const secure = protocol === "https:";
  if (isIP(host) ? urlPolicy.permits(host, secure) : secure || settings.urlPrivateNetworks.length > 0) return;
  const exception = caller.portalLink
    ? ""
    : ", unless the operator lists its network in WEAVE_URL_PRIVATE_NETWORKS";
  const message = `The ${path === "/url" ? "URL" : "token URL"} must be https, to a public address${exception}.`;
  throw new Problem("WV-VALIDATION", message, path);
}
