import { isDeepStrictEqual } from "node:util";
import { Problem, type ReceiverAuth, type ReceiverTls } from "@weave-outbox/core";
import type { FormatName } from "@weave-outbox/core/wire";
import { heldHeaders, newestSecret, openSecrets, sealSecret } from "../subscriptions/held-secrets.ts";
import type { Credentials, Save, SecretChanges, UrlRequest } from "../subscriptions/plan-save.ts";
import { resolveAuth, shownAuth } from "./resolve-auth.ts";
import { resolveTls, shownTls } from "./resolve-tls.ts";
import { planSigning, verifyingKey } from "./signing-secrets.ts";

export interface CredentialPlan {
  /** What the revision shows. */
  shown: Credentials;
  changes: SecretChanges;
  /** What the receiver will verify with. */
  secret: string;
}

/** Decides all that a save by URL keeps encrypted: its signing secret, headers, `auth` and `tls`. */
export function planCredentials(save: Save, request: UrlRequest, format: FormatName): CredentialPlan {
  const { call, scope, subscriptionId } = save;
  const current = save.earlier.at(-1);
  const key = { ...scope, subscriptionId };
  const { origin, protocol } = new URL(request.url);
  const originChanges = Boolean(current?.url && new URL(current.url).origin !== origin);

  const { signing = current?.signing ?? "hmac" } = request;
  const signer = planSigning(
    request.secret,
    { format, signing },
    openSecrets(call, current, "signing"),
    current?.format,
  );
  const changes: SecretChanges = { added: {}, droppedIds: signer.dropped.map(({ id }) => id) };
  if (signer.isNew) {
    changes.added.secret = {
      ...sealSecret(call, key, "signing", signer.secret),
      overlapSeconds: signer.overlapSeconds,
    };
  }

  const headersBefore = heldHeaders(call, current);
  const { headers = headersBefore } = request;
  if (!isDeepStrictEqual(headers, headersBefore))
    changes.added.headers = sealSecret(call, key, "headers", JSON.stringify(headers));

  function planOne<Value>(
    purpose: "auth" | "tls",
    resolve: (held: Value | null) => Value | null,
  ): Value | null {
    const stored = newestSecret(openSecrets(call, current, purpose));
    if (current?.[purpose] && !stored && request[purpose] === undefined) {
      const message = `This subscription's ${purpose} was lost with a master key. Give it again, or remove it.`;
      throw new Problem("WV-VALIDATION", message, `/${purpose}`);
    }
    // One that the revision does not show was left by a URL that the subscription has since given up.
    const held = current?.[purpose] && stored ? JSON.parse(stored.value) : null;
    const value = resolve(held);
    if (!value) changes.droppedIds.push(...(stored ? [stored.id] : []));
    else if (!isDeepStrictEqual(value, held))
      changes.added[purpose] = sealSecret(call, key, purpose, JSON.stringify(value));
    return value;
  }
  const auth = planOne<ReceiverAuth>("auth", (held) => resolveAuth(request.auth, held, originChanges));
  const tls = planOne<ReceiverTls>("tls", (held) => resolveTls(request.tls, held, originChanges, new Date()));

  requireOneAuthorization(format, headers, auth);
  if (request.send_traceparent && Object.keys(headers).some((header) => /^traceparent$/i.test(header))) {
    const message =
      "send_traceparent sends a traceparent header, and headers has one too. Remove one of them.";
    throw new Problem("WV-VALIDATION", message, "/send_traceparent");
  }
  if (
    tls &&
    protocol === "http:" &&
    !(auth?.type === "oauth2" && new URL(auth.token_url).protocol === "https:")
  ) {
    throw new Problem("WV-VALIDATION", "tls has no effect on an http URL. Use https, or remove tls.", "/tls");
  }
  return {
    shown: {
      signing,
      auth: auth && shownAuth(auth),
      tls: tls && shownTls(tls),
      own_header_names: Object.keys(headers),
    },
    changes,
    secret: verifyingKey(signer.secret),
  };
}

function requireOneAuthorization(format: FormatName, headers: object, auth: ReceiverAuth | null): void {
  const isAmongHeaders = Object.keys(headers).some((header) => /^authorization$/i.test(header));
  if (format === "weave" && (auth || isAmongHeaders)) {
    const remedy = auth ? "Remove auth, or use another format." : "Use another header or format.";
    const message = `Format weave sends its own Authorization header. ${remedy}`;
    throw new Problem("WV-VALIDATION", message, auth ? "/auth" : "/headers");
  }
  if (auth && isAmongHeaders) {
    const message = "auth sends an Authorization header, and headers has one too. Remove one of them.";
    throw new Problem("WV-VALIDATION", message, "/auth");
  }
}
