import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { createAuthority } from "../harness/certificates.ts";
import { eventually } from "../harness/index.ts";
import { expectProblem, noRetries, sharedInstallation, testReceiver } from "../harness/scenario.ts";
import {
  edit,
  failedAttempts,
  nextRequest,
  nginxGateway,
  openssl,
  save,
  tlsOf,
  tlsReceiver,
} from "./fixtures.ts";

const weave = sharedInstallation();
const authority = createAuthority("root");
const client = authority.issue("weave");
const trusting = { certificate_authority: authority.cert };

/** Another certificate for the client's key. */
const reissued = (options) =>
  openssl(`x509 -req -in request -CA ca -CAkey ca ${options}`, {
    request: openssl("req -new -key key -subj /CN=renewed", client),
    ca: authority.cert + authority.key,
  });

test("nginx admits a certificate from an intermediate, and its renewal without the key", async (context) => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const gateway = await nginxGateway(context, authority, receiver);
  const chained = createAuthority("issuing", { parent: authority, keyType: "rsa" }).issue("chained");
  await tenant.subscribeByUrl(gateway, { name: "orders", tls: { ...tlsOf(chained), ...trusting } });
  expect((await nextRequest(tenant, receiver)).headers["x-client"]).toBe("CN=chained");

  await edit(tenant, "orders", { tls: tlsOf(client) });
  await tenant.subscribeByUrl(gateway, { name: "orders" });
  expect((await nextRequest(tenant, receiver)).headers["x-client"]).toBe("CN=weave");
  await edit(tenant, "orders", { tls: { client_certificate: reissued("-days 2") } });
  expect((await nextRequest(tenant, receiver)).headers["x-client"]).toBe("CN=renewed");
});

test.for([
  ["no client certificate", trusting, { http_status: 400 }],
  [
    "a stranger's certificate",
    { ...trusting, ...tlsOf(createAuthority().issue("weave")) },
    { http_status: 400 },
  ],
  ["no authority", tlsOf(client), { reason: "tls" }],
  [
    "another authority",
    { ...tlsOf(client), certificate_authority: createAuthority().cert },
    { reason: "tls" },
  ],
])(
  "with %s nothing passes nginx, though another subscription has just been admitted",
  async ([, tls, failure], context) => {
    const [admitted, tenant, receiver] = [
      await weave.newTenant(),
      await weave.newTenant(),
      await testReceiver(),
    ];
    const gateway = await nginxGateway(context, authority, receiver);
    await admitted.subscribeByUrl(gateway, { tls: { ...tlsOf(client), ...trusting } });
    await tenant.subscribeByUrl(gateway, { tls, ...noRetries });
    await admitted.emit();
    await admitted.until({ status: "delivered" });
    await tenant.emit();
    expect(await failedAttempts(tenant)).toMatchObject([failure]);
    expect(receiver.requests).toHaveLength(1);
  },
);

test.for([
  ["an unknown authority", tlsOf(client), /SELF_SIGNED_CERT_IN_CHAIN|UNABLE_TO_VERIFY_LEAF_SIGNATURE/],
  ["a missing client certificate", trusting, /ERR_SSL_TLSV13_ALERT_CERTIFICATE_REQUIRED/],
])("the log tells %s from other TLS failures", async ([, tls, cause]) => {
  const [tenant, receiver] = [await weave.newTenant(), await tlsReceiver(authority)];
  await tenant.subscribeByUrl(receiver, { tls, ...noRetries });
  await tenant.emit();
  const [{ id }] = await tenant.until({ status: "incident" });
  const line = await eventually(
    () =>
      weave.dispatcher
        .output()
        .split("\n")
        .find((text) => text.includes(id)) ?? false,
  );
  expect(JSON.parse(line)).toMatchObject({ reason: "tls", cause: expect.stringMatching(cause) });
});

test("different credentials share no connection and no TLS session", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await tlsReceiver(authority)];
  const tls = { ...tlsOf(client), ...trusting };
  await tenant.subscribeByUrl(receiver, { name: "orders", tls });
  const changes = [
    { auth: { type: "basic", username: "a", password: "1" } },
    { auth: { type: "basic", username: "a", password: "2" } },
    { tls: tlsOf(authority.issue("other")) },
    {},
  ];
  for (const [n, change] of changes.entries()) {
    await tenant.emit();
    await tenant.until({ status: "delivered" }, n + 1);
    await edit(tenant, "orders", change);
  }
  expect(new Set(receiver.requests.map(({ socket }) => socket)).size).toBe(4);
  expect(receiver.requests.map(({ client, resumed }) => [client, resumed])).toEqual(
    ["weave", "weave", "weave", "other"].map((name) => [name, false]),
  );
});

test("a subscription describes its certificates, and each part is kept or removed alone", async () => {
  const tenant = await weave.newTenant();
  const { body, text } = await save(tenant, { tls: { ...tlsOf(client), ...trusting } });
  const { validTo, fingerprint256 } = new X509Certificate(client.cert);
  expect(body.tls).toEqual({
    client_certificate: {
      subject: "CN=weave",
      issuer: "CN=root",
      expires_at: new Date(validTo).toISOString(),
      fingerprint_sha256: fingerprint256,
    },
    certificate_authority: [expect.objectContaining({ subject: "CN=root" })],
  });
  expect(text).not.toContain("BEGIN");

  const url = "https://127.0.0.1:2/hook";
  for (const tls of [undefined, { client_certificate: client.cert }])
    expectProblem(await edit(tenant, "orders", { url, tls }), 422, "WV-VALIDATION", "/tls/client_key");
  const moved = await edit(tenant, "orders", { url, tls: { client_certificate: null } });
  expect(moved.body.tls).toEqual({ ...body.tls, client_certificate: null });
  expect((await edit(tenant, "orders", { tls: { certificate_authority: null } })).body.tls).toBeNull();
});

test("PEM files as people save them are the same credentials", async () => {
  const tenant = await weave.newTenant();
  const issuing = createAuthority("issuing", { parent: authority });
  const { cert, key } = issuing.issue("weave");
  const clean = { ...tlsOf({ cert, key }), ...trusting };
  await save(tenant, { tls: clean });
  const each = (change) =>
    Object.fromEntries(Object.entries(clean).map(([field, text]) => [field, change(text)]));
  const own = cert.replace(issuing.cert, "");
  for (const tls of [
    each((text) => `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`),
    each((text) => text.trim()),
    each((text) => text.replaceAll("\n", " \n\n    ")),
    each((text) => `Bag Attributes\n    friendlyName: weave\n${text}`),
    { client_certificate: `\ufeff${issuing.cert.trim()}\ufeff${own}` },
    { client_certificate: key + cert },
    { client_key: openssl("ec -in key", { key }) },
  ]) {
    expect((await edit(tenant, "orders", { tls })).body).toMatchObject({ revision: 1 });
  }
});

const selfSigned = (options) => openssl(`req -x509 -nodes -keyout - -subj /CN=weave ${options}`);
const encrypted = (options) =>
  openssl(`pkey -in key -aes256 -passout pass:1234${options}`, { key: client.key });

test.each([
  ["client_certificate", "holds no certificate", () => "client.crt"],
  ["client_certificate", "holds no certificate", () => client.key],
  ["client_certificate", "cut short, in certificate 2", () => client.cert + authority.cert.slice(0, 200)],
  ["client_certificate", "expired at", () => reissued("-days 0")],
  ["client_certificate", "needs its client_certificate", () => undefined],
  ["client_key", "holds no private key", () => client.cert],
  ["client_key", "damaged", () => client.key.slice(0, 100)],
  ["client_key", "encrypted with a passphrase", () => encrypted("")],
  ["client_key", "encrypted with a passphrase", () => encrypted(" -traditional")],
  ["client_key", "does not belong", () => authority.key],
  ["client_key", "does not belong", () => openssl("genpkey -algorithm ed25519")],
  ["client_key", "needs its client_key", () => undefined],
  ["certificate_authority", "holds no certificate", () => ""],
  ["certificate_authority", "Give that of the issuer, CN=root", () => client.cert],
  [
    "certificate_authority",
    "expired at",
    () => openssl("x509 -in ca -key ca -days 0", { ca: authority.cert + authority.key }),
  ],
  ["certificate_authority", "must have at most 65", () => authority.cert.repeat(200)],
])("a bad %s is refused when saved: %s", async (field, cause, make) => {
  const refusal = await save(weave, { tls: { ...tlsOf(client), ...trusting, [field]: make() } });
  expectProblem(refusal, 422, "WV-VALIDATION", `/tls/${field}`);
  expect(refusal.body.message).toContain(cause);
  expect(refusal.text).not.toContain(client.key.split("\n")[1]);
});

test.each([
  ["-newkey ed25519 -addext extendedKeyUsage=serverAuth", "lacks clientAuth"],
  ["-newkey rsa:512", "key too small"],
])("a certificate made with %s is refused: %s", async (options, cause) => {
  const refusal = await save(weave, { tls: { client_certificate: selfSigned(options) } });
  expectProblem(refusal, 422, "WV-VALIDATION", "/tls/client_certificate");
  expect(refusal.body.message).toContain(cause);
});

test("certificates are refused for a URL that would never use them", async () => {
  expectProblem(
    await save(weave, { url: "http://127.0.0.1:1/", tls: tlsOf(client) }),
    422,
    "WV-VALIDATION",
    "/tls",
  );
});
