import { isIP } from "node:net";
import { isDeepStrictEqual } from "node:util";
import { type ParsedInputOf, Problem, requestTarget } from "@weave-outbox/core";
import { addSecret, findConnection, type Revision, scopeKeys, storeSecret } from "@weave-outbox/store";
import type { Services } from "../call.ts";
import { requireReadAuthority } from "./revision-access.ts";
import { finishSave, optionsOf, type Save } from "./save-revision.ts";
import { newSecret, openSecrets, requireUsableSecret, sealSecret } from "./secrets.ts";

type UrlRequest = Extract<ParsedInputOf<"saveSubscription">, { url: string }>;

/**
 * Saves a revision by URL, with its stored secrets. It belongs to the environment, so it
 * outlives the caller. With `unlessUnchanged`, a save that would change nothing adds no revision.
 */
export async function saveByUrl(
  save: Save,
  request: UrlRequest,
  unlessUnchanged = false,
): Promise<{ revision: Revision; secret: string }> {
  const { call, tx, scope, subscriptionId, portal } = save;
  const { name, url } = request;
  const options = optionsOf(request, "standard", null);
  const current = save.earlier.at(-1);
  if (!current && !call.caller.portalLink) call.require("subscription.manage", [name], scope);
  requireReadAuthority(call, scopeKeys(scope), options.event_types);
  const reviewed = current?.connection_id && (await findConnection(tx, scope, current.connection_id));
  if (reviewed) call.require("connection.manage", [reviewed.id, reviewed.name], scope);
  requireReachable(new URL(url), call.services);

  const key = { ...scope, subscriptionId };
  const keep = (purpose: "signing" | "headers", value: string): Promise<void> => {
    const sealed = sealSecret(call, key, purpose, value);
    return current ? storeSecret(tx, key, purpose, sealed, null) : addSecret(tx, key, purpose, sealed);
  };
  const held = current ? await openSecrets(call, tx, key, "signing") : [];
  const heldSecret = held.findLast(({ retiresAt }) => retiresAt === null)?.value;
  const secret = request.secret ?? heldSecret ?? newSecret();
  for (const value of secret === heldSecret ? held.map((kept) => kept.value) : [secret])
    requireUsableSecret(value, options.format);
  if (secret !== heldSecret) await keep("signing", secret);

  const headers = request.headers && JSON.stringify(request.headers);
  const heldHeaders = current && (await openSecrets(call, tx, key, "headers")).at(-1)?.value;
  const headersChange = headers !== undefined && headers !== heldHeaders;
  if (headersChange) await keep("headers", headers);
  if (
    options.format === "weave" &&
    Object.keys(JSON.parse(headers ?? heldHeaders ?? "{}")).some((header) => /^authorization$/i.test(header))
  ) {
    throw new Problem(
      "WV-VALIDATION",
      "Format weave sends its own Authorization header. Use another header or format.",
      "/headers",
    );
  }

  const isUnchanged =
    secret === heldSecret &&
    !headersChange &&
    isDeepStrictEqual(current, { ...current, ...options, url, portal });
  if (current && unlessUnchanged && isUnchanged) return { revision: current, secret };

  const address = {
    kind: "url",
    connection_id: null,
    signing_slot: null,
    url,
    path: requestTarget(url),
  } as const;
  return {
    revision: await finishSave(save, { ...options, ...address, principal_id: scope.environmentId }),
    secret,
  };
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
