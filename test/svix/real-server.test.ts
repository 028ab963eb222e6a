// Nothing here can build a Svix server, so these run only where WEAVE_TEST_SVIX_SERVER names one.
import { verify } from "@weave-outbox/receiver";
import { Svix, Webhook } from "svix";
import { describe, expect, onTestFinished, test } from "vitest";
import { openWorkspace } from "../cli/terminal.ts";
import { sharedInstallation, testReceiver } from "../harness/scenario.ts";
import {
  addCustomers,
  callSvix,
  liveOf,
  privateKey,
  runImport,
  secret,
  uuidOfCustomer,
} from "./customers.ts";
import { startSvix, svixServerPath } from "./real-server.ts";
import { startStandIn } from "./stand-in.ts";

async function started(start) {
  const server = await start();
  onTestFinished(server.stop);
  return server;
}

/** All that an import reads, less the ids and times that differ between servers. */
async function everythingIn(svix) {
  const get = (path) => callSvix(svix, "GET", path);
  async function list(path, after = "") {
    const page = await get(`${path}limit=2${after}`);
    return [page, ...(page.done ? [] : await list(path, `&iterator=${page.iterator}`))];
  }
  const read = [await list("/event-type?include_archived=true&with_content=true&"), await list("/app?")];
  for (const app of ["acme", uuidOfCustomer, "quiet"]) {
    const pages = await list(`/app/${app}/endpoint?`);
    read.push(pages);
    for (const { id } of pages.flatMap(({ data }) => data))
      read.push(
        await get(`/app/${app}/endpoint/${id}/secret`),
        await get(`/app/${app}/endpoint/${id}/headers`),
      );
  }
  return JSON.parse(
    JSON.stringify(read, (key, value) => (key === "channels" ? value?.sort() : value)).replace(
      /(app|ep)_\w{27}|20\d\d-[\d-]+T[\d:.]+Z/g,
      "…",
    ),
  );
}

describe.skipIf(!svixServerPath)("a real Svix server", () => {
  const weave = sharedInstallation();

  test("its receivers get the same requests after the import, and the svix package verifies both", async () => {
    const [svix, receiver] = [await started(startSvix), await testReceiver()];
    const { tenant, cli } = await openWorkspace(weave, onTestFinished);
    const ids = await addCustomers(svix, receiver.url);
    const { key: publicKey } = await callSvix(svix, "GET", `/app/${uuidOfCustomer}/endpoint/keyed/secret`);
    const messages = [
      { app: "acme", type: "invoice.paid", data: { id: 1, name: "Zoë" }, tags: ["uk", "vip"] },
      { app: "acme", type: "invoice.paid", data: { id: 4 }, tags: ["us"] },
      { app: "acme", type: "invoice.paid", data: { id: 5 } },
      { app: "acme", type: "user.created", data: { id: 2 }, tags: ["eu"] },
      { app: uuidOfCustomer, type: "user.created", data: { id: 3 } },
    ];
    async function arrivals() {
      await receiver.received(11);
      return receiver.requests
        .splice(0)
        .map((request) => {
          const { url, text, headers } = request;
          // The svix package checks only HMAC signatures.
          if (url === "/keyed") verify(request, { secret: publicKey, envelope: false });
          else new Webhook(secret).verify(text, headers);
          const names = Object.keys(headers).filter((name) => name.startsWith("svix-"));
          return [url, text, names.sort(), headers["content-type"], headers.authorization, headers["x-team"]];
        })
        .sort();
    }

    const client = new Svix(svix.token, { serverUrl: svix.url });
    for (const { app, type, data, tags } of messages)
      await client.message.create(app, { eventType: type, payload: data, channels: tags });
    const before = await arrivals();

    // The query that docs/from-svix.md gives.
    const [{ json_object_agg: headers }] = await svix.db.sql(
      "select json_object_agg(id, json_build_object('headers', headers)) from endpoint where headers is not null",
    );
    cli.save("hidden.json", { ...headers, [ids.keyed]: { secret: privateKey } });
    expect(await runImport(cli, svix, "--hidden-values", "hidden.json")).toMatchObject({
      status: 0,
      errors: [],
      event_types: { created: 3 },
    });
    for (const { app, ...event } of messages) await tenant.ok("POST", `${liveOf(tenant, app)}/events`, event);
    expect(await arrivals()).toEqual(before);
    expect(
      await weave.db.sql("select from weave.deliveries where tenant_id = $1", [tenant.tenant_id]),
    ).toHaveLength(before.length);

    const repeat = await runImport(cli, svix, "--hidden-values", "hidden.json");
    expect(repeat).toMatchObject({ status: 0, kept: [], endpoints: { unchanged: Object.keys(ids).length } });
  });

  test("the stand-in returns what it does", async () => {
    const servers = [await started(startSvix), await started(startStandIn)];
    for (const server of servers) await addCustomers(server, "http://127.0.0.1:4000");
    expect(await everythingIn(servers[1])).toEqual(await everythingIn(servers[0]));
  });

  test("more applications than fit on its page are all imported", async () => {
    const svix = await started(startSvix);
    const { cli } = await openWorkspace(weave, onTestFinished);
    for (let n = 0; n < 251; n++) await callSvix(svix, "POST", "/app", { name: `Customer ${n}` });
    expect(await runImport(cli, svix)).toMatchObject({ status: 0, applications: { created: 251 } });
  });
});
