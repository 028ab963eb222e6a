import { createAuthority } from "../harness/certificates.ts";
import { hang } from "../harness/index.ts";
import { noRetries } from "../harness/scenario.ts";
import { dnsServerOf, secureServer } from "../transport/rig.ts";
import { openPage, see, status, test, weave } from "./driver.ts";

const unresolved = ["The host name could not be resolved", "Check the URL's spelling"];
const insecure = ["The secure connection failed", "Check that the certificate is in date"];

test("failures of DNS and TLS are explained on their deliveries' pages", async () => {
  const records = { "hooks.test": ["127.0.0.1"], "broken.test": "SERVFAIL", "hangs.test": hang() };
  const dns = await dnsServerOf((name) => records[name] ?? "NXDOMAIN");
  await weave.dispatcher.stop();
  await weave.startDispatcher({ ...dns.env, WEAVE_DISPATCH_HTTP_MS: "2000" });
  const { port } = await secureServer(createAuthority("untrusted").issue("hooks.test"));

  const tenant = await weave.newTenant();
  const explanations = new Map();
  for (const [host, explanation] of [
    ["mistyped.test", unresolved],
    ["broken.test", unresolved],
    ["hangs.test", unresolved],
    ["hooks.test", insecure],
  ]) {
    const { id } = await tenant.subscribeByUrl({ url: `https://${host}:${port}` }, noRetries);
    explanations.set(id, explanation);
  }
  await tenant.emit();

  for (const delivery of await tenant.until({ status: "incident" }, explanations.size)) {
    await openPage(tenant, `deliveries/${delivery.id}`);
    await status("Incident");
    for (const text of explanations.get(delivery.subscription_id)) await see(text);
  }
});
