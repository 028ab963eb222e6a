import { generateKeyPairSync } from "node:crypto";

const { d, x } = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
export const privateKey = `whsk_${Buffer.concat([d, x].map((half) => Buffer.from(half, "base64url"))).toString("base64")}`;
export const secret = `whsec_${Buffer.from("what the customer holds!").toString("base64")}`;
export const uuidOfCustomer = "5b0f1c52-7a55-4f0e-9d39-0c4e5a1d2b77";

export async function callSvix({ url, token }, method, path, body?) {
  const response = await fetch(`${url}/api/v1${path}`, {
    method,
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
  return text && JSON.parse(text);
}

/** Fills a Svix server. Each endpoint's uid is its path on the receiver. Returns the endpoints' ids by uid. */
export async function addCustomers(svix, receiverUrl) {
  const post = (path, body) => callSvix(svix, "POST", path, body);
  const schemas = { 1: { type: "object" }, 2: { type: "object", required: ["id"], examples: [{ id: 1 }] } };
  await post("/event-type", { name: "invoice.paid", description: "An invoice was paid.", schemas });
  await post("/event-type", { name: "invoice.sent", description: "No longer sent.", archived: true });
  await post("/event-type", { name: "user.created", description: "Someone joined.", featureFlag: "beta" });
  await post("/app", { name: "Acme", uid: "acme", metadata: { plan: "pro" }, throttleRate: 50 });
  await post("/app", { name: uuidOfCustomer, uid: uuidOfCustomer });
  await post("/app", { name: "quiet", uid: "quiet" });

  const ids = {};
  async function add(app, uid, { headers, ...settings } = {}) {
    ids[uid] = (
      await post(`/app/${app}/endpoint`, { uid, url: `${receiverUrl}/${uid}`, secret, ...settings })
    ).id;
    if (headers) await callSvix(svix, "PUT", `/app/${app}/endpoint/${uid}/headers`, { headers });
  }
  await add("acme", "all", {
    description: "Everything",
    metadata: { team: "ops" },
    throttleRate: 20,
    headers: { "X-Team": "ops" },
  });
  await add("acme", "invoices", { eventTypes: ["invoice.paid"], channels: ["eu", "uk"] });
  await add("acme", "off", { disabled: true });
  await add("acme", "guarded", { headers: { Authorization: "Bearer hidden-by-svix", "X-Team": "it" } });
  await add(uuidOfCustomer, "keyed", { secret: privateKey });
  await add(uuidOfCustomer, "_odd");
  return ids;
}

export const hiddenValues = (ids) => ({
  [ids.guarded]: { headers: { authorization: "Bearer hidden-by-svix" } },
  [ids.keyed]: { secret: privateKey },
});

/** Runs the import at a terminal, and returns its exit status with its report. */
export async function runImport(cli, svix, ...flags) {
  const { status, stdout, stderr } = await cli.run(`import svix ${svix.url} --output json`, flags, {
    env: { SVIX_AUTH_TOKEN: svix.token },
  });
  return { status, stderr, printed: stdout + stderr, ...(stdout && JSON.parse(stdout)) };
}

export const liveOf = (tenant, project) => `${tenant.T}/projects/${project}/environments/live`;
