import { unescape as percentDecode } from "node:querystring";
import {
  type AuthRequest,
  basicAuthRequest,
  Problem,
  type ReceiverAuth,
  type ShownAuth,
} from "@weave-outbox/core";

/** Turns a URL's user name and password into Basic authentication, so that the URL holds no secret. */
export function takeLoginFromUrl<Request extends { url: string; auth?: AuthRequest | null }>(
  request: Request,
): Request {
  const url = new URL(request.url);
  if (!url.username && !url.password) return request;
  if (request.auth) {
    throw new Problem(
      "WV-VALIDATION",
      "The URL holds a user name or password, and auth is given too. Give only one.",
      "/url",
    );
  }
  const [username, password] = [url.username, url.password].map((part) => percentDecode(part));
  const { data: auth } = basicAuthRequest.safeParse({ type: "basic", username, password });
  if (!auth || `${username}${password}`.includes("\ufffd")) {
    const message =
      "The URL's user name and password must be UTF-8 text with no control characters, and no colon in the name. Write a % as %25.";
    throw new Problem("WV-VALIDATION", message, "/url");
  }
  url.username = "";
  url.password = "";
  return { ...request, url: url.href, auth };
}

/** Whoever may edit an address was not always shown the secret, so they must not be able to redirect it. */
export function mustGiveAgain(
  secret: string,
  path: string,
  change = "The URL's host, port or scheme",
): Problem {
  const message = `${change} has changed, and the stored ${secret} is sent only to the server that it was saved for. Give it again, or remove it.`;
  return new Problem("WV-VALIDATION", message, path);
}

/** What a save leaves stored: the request, with what it leaves out taken from before. */
export function resolveAuth(
  request: AuthRequest | null | undefined,
  held: ReceiverAuth | null,
  originChanges: boolean,
): ReceiverAuth | null {
  const auth = request === undefined ? held : request;
  if (!auth) return null;
  const keep = (secret: string | undefined, name: string): string => {
    if (secret === undefined) throw new Problem("WV-VALIDATION", `auth needs a ${name}.`, `/auth/${name}`);
    if (originChanges) throw mustGiveAgain(name, `/auth/${name}`);
    return secret;
  };

  if (auth.type === "basic") {
    const given = request?.type === "basic" ? request.password : undefined;
    const password = given ?? keep(held?.type === "basic" ? held.password : undefined, "password");
    return { type: "basic", username: auth.username, password };
  }
  const given = request?.type === "oauth2" ? request.client_secret : undefined;
  const client = held?.type === "oauth2" ? held : undefined;
  if (given === undefined && client && client.token_url !== auth.token_url) {
    throw mustGiveAgain("client_secret", "/auth/client_secret", "token_url");
  }
  const client_secret = given ?? keep(client?.client_secret, "client_secret");
  const { scope = null, audience = null, client_auth_method = "client_secret_basic" } = auth;
  return { ...auth, client_secret, scope, audience, client_auth_method };
}

export function shownAuth(auth: ReceiverAuth): ShownAuth {
  if (auth.type === "basic") return { type: "basic", username: auth.password ? auth.username : null };
  const { type, token_url, client_id, scope, audience, client_auth_method } = auth;
  return { type, token_url, client_id, scope, audience, client_auth_method };
}
