import { writeFileSync } from "node:fs";
import path from "node:path";
import { createSecureContext } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { testFolder } from "../deploy/programs.ts";
import { createAuthority } from "../harness/certificates.ts";
import { startInstallation } from "../harness/index.ts";
import { acknowledged, dnsServerOf, secureServer, transportOf } from "./rig.ts";

const authority = createAuthority();
const certificate = authority.issue("hooks.test");
const trusting = { id: "trusting", authority: authority.cert };
const closing = { connection: "close" };

function identity(name) {
  const { cert, key } = authority.issue(name);
  return { id: name, certificate: cert, key, authority: authority.cert };
}

test.each(["TLSv1.2", "TLSv1.3"])(
  "a new connection resumes the last session under %s",
  async (maxVersion) => {
    const server = await secureServer({ ...certificate, maxVersion }, closing);
    const { post } = transportOf();
    for (const _ of [1, 2, 3]) {
      expect(await post(`https://hooks.test:${server.port}`, { tls: trusting })).toMatchObject(acknowledged);
    }
    expect(server.handshakes.map(({ resumed }) => resumed)).toEqual([false, true, true]);
  },
);

test.each([
  ["connection", {}],
  ["session", closing],
])("no %s is shared between identities, credentials, networks or names", async (_, headers) => {
  const options = { ...certificate, ca: authority.cert, requestCert: true, rejectUnauthorized: false };
  const server = await secureServer(options, headers);
  const { post } = transportOf();
  const origin = `https://hooks.test:${server.port}`;
  for (const request of [
    { tls: identity("first") },
    { tls: identity("second") },
    { tls: trusting },
    { tls: trusting, credentialId: "password" },
    { tls: trusting, network: "reviewed" },
  ]) {
    expect(await post(origin, { ...request, reuse: "any" })).toMatchObject(acknowledged);
  }
  const clients = ["first", "second", undefined, undefined, undefined];
  expect(server.handshakes).toEqual(clients.map((client) => ({ resumed: false, client })));
  expect(await post(origin)).toMatchObject({ reason: "tls" });
  expect(await post(`https://other.test:${server.port}`, { tls: trusting })).toMatchObject({
    reason: "tls",
    cause: "ERR_TLS_CERT_ALTNAME_INVALID",
  });
});

test("an intermediate can be the authority, and trusts only what it issued", async () => {
  const intermediate = createAuthority("intermediate", { parent: authority });
  const [below, beside] = [
    await secureServer(intermediate.issue("hooks.test")),
    await secureServer(certificate),
  ];
  const { post } = transportOf();
  const tls = { id: "intermediate", authority: intermediate.cert };
  expect(await post(`https://hooks.test:${below.port}`, { tls })).toMatchObject(acknowledged);
  expect(await post(`https://hooks.test:${beside.port}`, { tls })).toMatchObject({ reason: "tls" });
});

test("a receiver that wants a client certificate, and a key that does not load, each have their reason", async () => {
  const server = await secureServer({ ...certificate, ca: authority.cert, requestCert: true });
  const { post } = transportOf();
  const origin = `https://hooks.test:${server.port}`;
  expect(await post(origin, { tls: trusting })).toMatchObject({ reason: "tls" });
  expect(await post(origin, { tls: { ...identity("torn"), key: "junk" } })).toMatchObject({
    reason: "credential",
  });
});

test("a name with a final dot is acknowledged by a server that picks its certificate by name", async () => {
  const named = createSecureContext(certificate);
  const server = await secureServer({
    ...authority.issue("default.test"),
    SNICallback: (name, done) => done(null, name === "hooks.test" ? named : undefined),
  });
  const dns = await dnsServerOf((name) => (name === "hooks.test" ? ["127.0.0.1"] : "NXDOMAIN"));
  const NODE_EXTRA_CA_CERTS = path.join(testFolder(), "authority.pem");
  writeFileSync(NODE_EXTRA_CA_CERTS, authority.cert);
  const weave = await startInstallation({ env: { ...dns.env, NODE_EXTRA_CA_CERTS } });
  onTestFinished(weave.stop);

  await weave.subscribeByUrl({ url: `https://hooks.test.:${server.port}` });
  await weave.emit();
  const [delivery] = await weave.until({ status: "delivered" });
  expect(await weave.attempts(delivery)).toMatchObject([{ outcome: "ACK" }]);
});
