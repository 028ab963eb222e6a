import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import Provider from "oidc-provider";
import { startInstallation } from "./installation.ts";

async function listen(handler?) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, port: server.address().port, stop: () => server.close().closeAllConnections() };
}

/**
 * oidc-provider on loopback, as `localhost`, which to a browser is another site than 127.0.0.1. `accounts` maps
 * a login to its claims. Each refresh token is good once, and an account with `offline: false` gets none.
 */
export async function startIdentityProvider(publicUrl) {
  const { server, port, stop } = await listen();
  const issuer = `http://localhost:${port}`;
  const secret = randomBytes(16).toString("hex");
  const accounts = new Map();
  const hour = 3_600;
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: "weave",
        client_secret: secret,
        grant_types: ["authorization_code", "refresh_token"],
        redirect_uris: [`${publicUrl}/auth/callback`],
      },
    ],
    claims: { openid: ["sub"], profile: ["name", "groups"], email: ["email"] },
    findAccount: (_context, sub) =>
      accounts.has(sub) ? { accountId: sub, claims: () => ({ sub, ...accounts.get(sub) }) } : undefined,
    pkce: { required: () => true },
    issueRefreshToken: (_context, _client, code) => accounts.get(code.accountId).offline !== false,
    rotateRefreshToken: true,
    features: { devInteractions: { enabled: false } },
    ttl: {
      AccessToken: hour,
      Grant: hour,
      IdToken: hour,
      Interaction: hour,
      RefreshToken: hour,
      Session: hour,
    },
    jwks: {
      keys: [generateKeyPairSync("rsa", { modulusLength: 2_048 }).privateKey.export({ format: "jwk" })],
    },
    cookies: { keys: [secret] },
  });
  const state = { isDown: false, issued: [] };
  provider.on("grant.success", ({ body }) =>
    state.issued.push(body.access_token, body.refresh_token ?? body.id_token),
  );

  /** The provider's own page: it asks for a login, and consents for it. */
  async function interact(incoming, response) {
    const accountId = new URL(incoming.url, issuer).searchParams.get("login");
    if (accountId === null) {
      response.setHeader("content-type", "text/html");
      return response.end("<form><label>Login <input name=login></label><button>Continue</button></form>");
    }
    if (!accounts.has(accountId))
      return provider.interactionFinished(incoming, response, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: "weave" });
    grant.addOIDCScope("openid profile email");
    const consent = { grantId: await grant.save() };
    return provider.interactionFinished(incoming, response, { login: { accountId }, consent });
  }
  const serve = provider.callback();
  server.on("request", (incoming, response) => {
    if (state.isDown) response.writeHead(503).end();
    else (incoming.url.startsWith("/interaction/") ? interact : serve)(incoming, response);
  });

  const settings = {
    WEAVE_PUBLIC_URL: publicUrl,
    WEAVE_OIDC_ISSUER: issuer,
    WEAVE_OIDC_CLIENT_ID: "weave",
    WEAVE_OIDC_CLIENT_SECRET: secret,
  };
  return Object.assign(state, { issuer, accounts, settings, stop });
}

/** An installation whose two API replicas take turns behind a proxy, which hides the public host from them. */
export async function startWithSignIn() {
  const replicas = [];
  let turn = 0;
  const proxy = await listen((incoming, response) => {
    const { host, ...headers } = incoming.headers;
    const target = replicas[turn++ % replicas.length].url + incoming.url;
    const forwarded = request(target, { method: incoming.method, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(forwarded).on("error", () => response.destroy());
  });
  const url = `http://127.0.0.1:${proxy.port}`;
  const provider = await startIdentityProvider(url);
  const weave = await startInstallation({ env: { ...provider.settings, WEAVE_LOG_LEVEL: "debug" } });
  replicas.push(weave.api, await weave.startApi());
  return {
    ...weave,
    url,
    provider,
    replicas,
    stop: () => Promise.all([proxy.stop(), provider.stop(), weave.stop()]),
  };
}
