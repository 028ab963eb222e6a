import { isIP } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { Problem, requestTarget } from "@weave-outbox/core";
import { findConnection, type NewSecret, scopeKeys, type Transaction } from "@weave-outbox/store";
import type { Services } from "../call.ts";
import {
  heldHeaders,
  newestSecret,
  newSecret,
  openSecrets,
  requireUsableSecret,
  sealSecret,
} from "./held-secrets.ts";
import {
  finishPlan,
  optionsOf,
  type Plan,
  requireTurnToSave,
  type Save,
  type SaveRequest,
} from "./plan-save.ts";
import { requireReadAuthority } from "./revision-access.ts";

type UrlRequest = Extract<SaveRequest, { url: string }>;

/** Plans a revision by URL, with its stored secrets. It belongs to the environment, so it outlives the caller. */
export async function planByUrl(tx: Transaction, save: Save, request: UrlRequest): Promise<Plan> {
  const { call, scope, subscriptionId } = save;
  const { name, url } = request;
  const current = save.earlier.at(-1);
  requireTurnToSave(save, request);
  const options = optionsOf(save, request, "standard", null);
  if (!current && !call.caller.portalLink) call.require("subscription.manage", [name], scope);
  requireReadAuthority(call, scopeKeys(scope), options.event_types);
  const reviewed = current?.connection_id && (await findConnection(tx, scope, current.connection_id));
  if (reviewed) call.require("connection.manage", [reviewed.id, reviewed.name], scope);
  requireReachable(new URL(url), call.services);

  const key = { ...scope, subscriptionId };
  const secrets: Record<string, NewSecret> = {};

  const held = openSecrets(call, current, "signing");
  const heldSecret = newestSecret(held)?.value;
  const secret = request.secret ?? heldSecret ?? newSecret();
  const inForce = secret === heldSecret ? held.map(({ value }) => value) : [secret];
  for (const value of inForce) requireUsableSecret(value, options.format);
  if (secret !== heldSecret) secrets.secret = sealSecret(call, key, "signing", secret);

  const headersBefore = heldHeaders(call, current);
  const { headers = headersBefore } = request;
  if (!isDeepStrictEqual(headers, headersBefore))
    secrets.headers = sealSecret(call, key, "headers", JSON.stringify(headers));
  if (options.format === "weave" && Object.keys(headers).some((header) => /^authorization$/i.test(header))) {
    throw new Problem(
      "WV-VALIDATION",
      "Format weave sends its own Authorization header. Use another header or format.",
      "/headers",
    );
  }

  const unconnected = { connection_id: null, binding_id: null, signing_slot: null };
  const address = {
    kind: "url",
    url,
    path: requestTarget(url),
    principal_id: scope.environmentId,
    ...unconnected,
  } as const;
  return { ...finishPlan(save, options, address, secrets), secret };
}

/** Refuses what could never be sent to. A name is judged at each send, by what it resolves to then. */
function requireReachable({ protocol, hostname }: URL, { urlPolicy, settings }: Services): void {
  const host = hostname.replace(/^\[|\]$/g, "");
  const secure = protocol === "https:";
  if (isIP(host) ? urlPolicy.permits(host, secure) : secure || settings.urlPrivateNetworks.length > 0) return;
  const message =
    "The URL must be https, to a public address, unless the operator lists its network in WEAVE_URL_PRIVATE_NETWORKS.";
  throw new Problem("WV-VALIDATION", message, "/url");
}
