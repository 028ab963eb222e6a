// The OAuth 2.0 client credentials grant (RFC 6749, section 4.4).
import { type OAuth2Client, requestTarget } from "@weave-outbox/core";
import { userAgent } from "@weave-outbox/core/wire";
import { z } from "zod";
import type { OutgoingRequest, RequestEnd } from "../transport/request.ts";
import { basicAuthorization } from "./basic.ts";

export interface Token {
  value: string;
  lifeSeconds: number | undefined;
}

const maxResponseBytes = 65_536;

const issued = z.object({
  access_token: z.string().regex(/^[!-~]+$/),
  token_type: z
    .string()
    .regex(/^bearer$/i)
    .nullish(),
  // Some servers write it as a string.
  expires_in: z.coerce.number().positive().optional().catch(undefined),
});

// Only these words of a server's are logged, since any others might repeat the secret.
const refused = z.object({
  error: z.enum([
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "unauthorized_client",
    "unsupported_grant_type",
    "invalid_scope",
    "invalid_target",
    "access_denied",
  ]),
});

/** It goes out as the delivery that needs it does: under the same address policy, certificate and deadline. */
export function tokenRequest(client: OAuth2Client, delivery: OutgoingRequest): OutgoingRequest {
  const { token_url, client_id, client_secret, scope, audience } = client;
  const inHeader = client.client_auth_method === "client_secret_basic";
  const form = new URLSearchParams({
    grant_type: "client_credentials",
    ...(scope && { scope }),
    ...(audience && { audience }),
    ...(!inHeader && { client_id, client_secret }),
  });
  const headers = [
    "Content-Type",
    "application/x-www-form-urlencoded",
    "Accept",
    "application/json",
    ...userAgent,
  ];
  if (inHeader) {
    headers.push(
      "Authorization",
      basicAuthorization(encodeURIComponent(client_id), encodeURIComponent(client_secret)),
    );
  }
  const { network, timeoutMs, deadline, tls, credentialId } = delivery;
  return {
    network,
    origin: new URL(token_url).origin,
    path: requestTarget(token_url),
    headers,
    body: Buffer.from(form.toString()),
    timeoutMs,
    deadline,
    // A private receiver often takes tokens from a public provider.
    tls: tls && { ...tls, id: `${tls.id} token`, alsoPublicAuthorities: true },
    credentialId,
    maxResponseBytes,
  };
}

/** The token, or why there is none, in words that are safe to log. */
export function readToken(
  ended: Extract<RequestEnd, { kind: "answered" | "failed" }>,
): Token | { cause: string } {
  if (ended.kind === "failed") {
    const detail = ended.cause ? `, ${ended.cause}` : "";
    return { cause: `the request to the token URL failed: ${ended.reason}${detail}` };
  }
  const json = parseJson(ended.body);
  if (ended.status >= 300) {
    const error = refused.safeParse(json).data?.error;
    return { cause: `the token URL returned ${ended.status}${error ? `, ${error}` : ""}` };
  }
  const { data } = issued.safeParse(json);
  if (!data) return { cause: "the token URL did not return JSON with a bearer access_token" };
  return { value: data.access_token, lifeSeconds: data.expires_in };
}

function parseJson(body: Buffer | undefined): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    return undefined;
  }
}
