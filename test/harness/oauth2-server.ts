import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import Provider from "oidc-provider";

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2_048 });

/**
 * oidc-provider on loopback, with the clients `header` and `form`, named for where they send their secret.
 * With `tls`, the options of an https server, it serves https.
 */
export async function startOAuth2Server({
  secret = `${randomBytes(12).toString("hex")} +%:&=/`,
  tls = undefined,
} = {}) {
  const server = tls ? createSecureServer(tls) : createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`;
  const methods = { header: "client_secret_basic", form: "client_secret_post" };
  const provider = new Provider(url, {
    clients: Object.entries(methods).map(([client_id, token_endpoint_auth_method]) => ({
      client_id,
      client_secret: secret,
      token_endpoint_auth_method,
      grant_types: ["client_credentials"],
      redirect_uris: [],
      response_types: [],
    })),
    scopes: ["hooks.read", "hooks.write"],
    features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
    ttl: { ClientCredentials: 600 },
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [secret] },
  });
  const grants = [];
  provider.on("grant.success", ({ oidc, body, headers }) => {
    grants.push({ token: body.access_token, form: { ...oidc.body }, headers });
  });
  server.on("request", provider.callback());
  const find = (token) => provider.ClientCredentials.find(token);

  return {
    grants,
    auth: { type: "oauth2", token_url: `${url}/token`, client_id: "header", client_secret: secret },
    /** A receiver's handler that acknowledges only tokens in force. */
    guard: async ({ headers }) => ((await find(headers.authorization?.replace("Bearer ", ""))) ? 204 : 401),
    revokeAll: () => Promise.all(grants.map(async ({ token }) => (await find(token))?.destroy())),
    stop: () => server.close().closeAllConnections(),
  };
}
