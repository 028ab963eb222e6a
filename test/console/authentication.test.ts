import { verify } from "@weave-outbox/receiver";
import axe from "axe-core";
import { expect } from "vitest";
import { basic, nextRequest, testOAuth2Server, tlsReceiver } from "../authentication/fixtures.ts";
import { createAuthority } from "../harness/certificates.ts";
import {
  button,
  dialog,
  field,
  open,
  openPage,
  page,
  phone,
  receiver,
  see,
  shop,
  test,
  weave,
} from "./driver.ts";

const unfold = (heading) => dialog().locator("summary", { hasText: heading }).click();

async function save() {
  await button("Save").click();
  await dialog().waitFor({ state: "detached" });
}

test("a customer sets up OAuth2, certificates and a public key in the portal, and is led to a wrong key", async () => {
  const authority = createAuthority("root");
  const client = authority.issue("customer");
  const [tenant, gateway, server] = [
    await weave.newTenant(),
    await tlsReceiver(authority),
    await testOAuth2Server(),
  ];
  await open((await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["*"] })).url, phone);
  await button("New subscription").first().click();
  await field("Name").fill("orders");
  await field("URL").fill(gateway.url);
  await field("Event types").fill("*");
  await unfold("Authentication and signing");
  await field("Authentication").selectOption("oauth2");
  await field("Token URL").fill(server.auth.token_url);
  await field("Client id").fill("header");
  await field("Client secret").fill(server.auth.client_secret);
  await field("Signing").selectOption("ed25519");
  await unfold("Certificates");
  const buffer = Buffer.from(`\ufeff${client.cert.replaceAll("\n", "\r\n")}`);
  await field("Client certificate file").setInputFiles({
    name: "client.crt",
    mimeType: "text/plain",
    buffer,
  });
  await expect.poll(() => field("Client certificate").inputValue()).toContain("BEGIN");
  await field("Client key").fill(authority.key);
  await field("Certificate authority").fill(authority.cert);
  await page.evaluate(axe.source);
  expect(
    await page.evaluate(async () => (await window.axe.run("dialog")).violations.map(({ id }) => id)),
  ).toEqual([]);
  expect(await dialog().evaluate((box) => box.scrollWidth <= box.clientWidth)).toBe(true);

  await button("Create subscription").click();
  await see("Client key: does not belong to");
  expect(await field("Client key").getAttribute("aria-invalid")).toBe("true");
  await field("Client key").fill(client.key);
  await button("Create subscription").click();
  await see("Give its receiver this public key");
  await see((await tenant.ok("GET", `${tenant.E}/subscriptions/orders`)).public_key);
  await tenant.emit();
  await tenant.until({ status: "delivered" });
  expect(gateway.requests).toMatchObject([
    { client: "customer", headers: { authorization: `Bearer ${server.grants[0].token}` } },
  ]);

  await openPage(tenant, "subscriptions/orders");
  await see(/Presents CN=customer, valid until .*Trusts CN=root/s);
  await button("Edit").click();
  await unfold("Authentication and signing");
  await field("Scopes").fill("hooks.write");
  await unfold("Certificates");
  await field("Remove the saved client certificate and key").check();
  await save();
  expect(await tenant.ok("GET", `${tenant.E}/subscriptions/orders`)).toMatchObject({
    changes: ["auth", "tls"],
    auth: { scope: "hooks.write" },
    tls: { client_certificate: null, certificate_authority: [{ subject: "CN=root" }] },
  });
});

test("a password is kept through other edits, and asked for again with a new host", async () => {
  const tenant = await shop();
  await openPage(tenant, "subscriptions/shop");
  await button("Edit").click();
  await unfold("Authentication and signing");
  await field("Authentication").selectOption("basic");
  await field("User name").fill("weave");
  await field("Password").fill(" hunter2 ");
  await save();
  await see("Basic, as weave");

  await button("Edit").click();
  await unfold("Authentication and signing");
  await field("Signing").selectOption("ed25519");
  await save();
  const request = await nextRequest(tenant, receiver);
  expect(request.headers.authorization).toBe(basic("weave", " hunter2 "));
  const secret = await page.getByText(/^whpk_/).textContent();
  expect(verify(request, { secret }).type).toBe("thing.happened");

  await button("Edit").click();
  await field("URL").fill(`http://localhost:${receiver.port}/hook`);
  await button("Save").click();
  await see(/Password: .*Give it again/);
  await field("Password").fill("another");
  await save();
  expect((await nextRequest(tenant, receiver)).headers.authorization).toBe(basic("weave", "another"));
});
