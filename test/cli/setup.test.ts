import { createHmac } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import {
  eventually,
  handle,
  handleSecret,
  startInstallation,
  startReceiver,
  startWeave,
} from "../harness/index.ts";
import { openTerminal } from "./terminal.ts";

const installation = await startInstallation({ dispatcher: false });
afterAll(() => installation.stop());

test("a subscription is set up in six steps, from an empty home folder", async () => {
  const cli = openTerminal();
  onTestFinished(cli.close);
  await cli.json(`auth setup --base-url ${installation.url}`, [], { stdin: `${installation.token}\n` });
  expect(statSync(join(cli.home, ".config/weave-outbox/profiles.json")).mode & 0o777).toBe(0o600);

  // 1. The receiver. 2. Its secret, whose handle the installation grants.
  const effects = new Map();
  const receiver = await startReceiver(({ headers, body, text }) => {
    const hmac = createHmac("sha256", handleSecret).update(`${headers["x-weave-timestamp"]}.`).update(body);
    if (headers["x-weave-signature"] !== hmac.digest("hex")) return 401;
    const { eventId, payload } = JSON.parse(text);
    effects.set(eventId, payload.type);
    return 202;
  });
  onTestFinished(receiver.stop);

  // 3. The connection.
  const descriptor = await cli.json("connector descriptor weave-http");
  cli.save("receiver-connection.json", {
    name: "release-receiver",
    connector_version_id: descriptor.published_version_id,
    config: { baseUrl: receiver.url, auth: "bearer" },
    secretRef: { token: handle },
    allowed_destinations: [receiver.url],
  });
  const connection = await cli.json("connections create --request receiver-connection.json");

  // 4. The subscription.
  const request = {
    name: "release-notifications",
    connection_revision_id: connection.id,
    signing_slot: "token",
    path: "/weave/events",
    event_types: ["definition.published", "activation.activated", "activation.retired"],
    statuses: [200, 202, 204],
  };
  cli.save("subscription.json", request);
  const subscription = await cli.json("subscriptions save --request subscription.json");
  expect(subscription).toMatchObject({
    ...request,
    revision: 1,
    binding_id: expect.any(String),
    principal_id: installation.principal_id,
    active: true,
  });

  // 5. A scheduler-enabled replica.
  const replica = await startWeave("serve", installation.settings);
  onTestFinished(replica.kill);

  // 6. A matching event, and its delivery.
  const definition = await cli.json(
    "definitions publish --kind workflow --name onboarding --version 1.0.0 --digest sha256:9f86d0",
  );
  const delivery = await eventually(async () => {
    const [latest] = (await cli.json("deliveries list")).items;
    expect(latest).toMatchObject({ subscription_id: subscription.id, status: "delivered" });
    return latest;
  });
  expect((await cli.json(`deliveries history ${delivery.id}`)).items).toMatchObject([
    { generation: 1, outcome: "ACK", http_status: 202 },
  ]);
  expect([...effects]).toEqual([[definition.event_id, "definition.published"]]);
  expect(receiver.requests).toMatchObject([
    { url: "/weave/events", headers: { authorization: `Bearer ${handleSecret}` } },
  ]);
});

test("setup saves nothing when the token is refused", async () => {
  const cli = openTerminal();
  onTestFinished(cli.close);
  const refused = await cli.run(`auth setup --base-url ${installation.url}`, [], { stdin: "not-a-token" });
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("WV-UNAUTHENTICATED") });
  expect((await cli.json("auth profiles")).items).toEqual([]);
});

test("profiles are chosen, listed without tokens and removed, and explicit mode reads none", async () => {
  const cli = openTerminal();
  onTestFinished(cli.close);
  const other = await installation.newTenant();
  const setup = `auth setup --base-url ${installation.url}/`;
  await cli.json(`${setup} --profile first`, [], { stdin: `\uFEFF${installation.token}\r\n` });
  await cli.json(`${setup} --profile second --tenant ${other.tenant_id}`, [], { stdin: other.token });

  expect((await cli.json("auth status")).principal_id).toBe(other.principal_id);
  await cli.run("auth use first");
  expect((await cli.json("auth status")).principal_id).toBe(installation.principal_id);
  expect((await cli.json("auth status --profile second")).principal_id).toBe(other.principal_id);

  const explicit = await cli.run(`auth status --base-url ${installation.url} --tenant default`);
  expect(explicit).toMatchObject({ status: 2, stderr: expect.stringContaining("WEAVE_ACCESS_TOKEN") });

  await cli.run("auth remove second");
  expect((await cli.json("auth profiles")).items).toEqual([
    {
      name: "first",
      default: true,
      base_url: `${installation.url}/`,
      tenant: "default",
      project: "default",
      environment: "default",
    },
  ]);
});
