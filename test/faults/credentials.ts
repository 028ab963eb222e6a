import { createPublicKey, generateKeyPairSync, randomBytes } from "node:crypto";
import { createAuthority } from "../harness/certificates.ts";
import { startOAuth2Server } from "../harness/oauth2-server.ts";

/** What subscriptions by URL authenticate with, and each secret in it by name, for the leak scan. */
export async function startCredentials(onStop) {
  const authority = createAuthority();
  const client = authority.issue("weave");
  const [password, clientSecret] = [0, 1].map(() => randomBytes(16).toString("hex"));
  const server = await startOAuth2Server({
    secret: clientSecret,
    tls: { ...authority.issue("127.0.0.1"), ca: authority.cert, requestCert: true },
  });
  onStop(server.stop);
  const { privateKey } = generateKeyPairSync("ed25519");
  const seed = Buffer.from(privateKey.export({ format: "jwk" }).d, "base64url").toString("base64");
  const login = btoa(`weave:${password}`);

  return {
    secrets: () => ({
      password,
      "Basic header": login,
      "client secret": clientSecret,
      "client secret's header": btoa(`${server.auth.client_id}:${clientSecret}`),
      "client key": client.key.split("\n")[1],
      "signing key": seed,
      ...Object.fromEntries(server.grants.map(({ token }, n) => [`access token ${n}`, token])),
    }),
    /** By kind: the fields to save for a URL, and what its receiver checks. */
    basic: {
      fields: (url) => ({ url: url.replace("//", `//weave:${password}@`) }),
      admits: (authorization) => authorization === `Basic ${login}`,
    },
    oauth2: {
      fields: () => ({
        auth: server.auth,
        tls: {
          client_certificate: client.cert,
          client_key: client.key,
          certificate_authority: authority.cert,
        },
        signing: "ed25519",
        secret: `whsk_${seed}`,
      }),
      admits: (authorization) => server.grants.some(({ token }) => authorization === `Bearer ${token}`),
      publicKey: createPublicKey(privateKey),
    },
  };
}
