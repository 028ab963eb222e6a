import { httpConnector } from "@weave-outbox/core";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { eventually, handle, startInstallation, startReceiver } from "../harness/index.ts";
import { openWorkspace } from "./terminal.ts";

const [installation, receiver] = await Promise.all([startInstallation(), startReceiver()]);
afterAll(() => Promise.all([installation.stop(), receiver.stop()]));

const workspace = () => openWorkspace(installation, onTestFinished);
const onWindows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}\r\n\r\n`;

test("request files with a byte-order mark, CRLF, upper-case ids and a trailing slash read as clean ones", async () => {
  const { cli } = await workspace();
  const connection = (id, origin) => ({
    name: "receiver",
    connector_version_id: id,
    config: { baseUrl: origin, auth: "bearer" },
    secretRef: { token: handle },
    allowed_destinations: [origin],
  });
  const versionId = httpConnector.published_version_id;
  cli.save(
    "connection.json",
    onWindows(JSON.stringify(connection(versionId.toUpperCase(), `${receiver.url}/`), null, 2)),
  );
  const created = await cli.json("connections create --request connection.json");
  expect(created).toMatchObject(connection(versionId, receiver.url));

  const request = { name: "a", path: "/a", event_types: ["*"], connection_revision_id: created.id };
  const stdin = onWindows(
    JSON.stringify({ ...request, connection_revision_id: created.id.toUpperCase() }, null, 2),
  );
  const saved = await cli.json("subscriptions save --request -", [], { stdin });
  expect(saved).toMatchObject(request);
  expect((await cli.json(`subscriptions read ${saved.id.toUpperCase()}`)).id).toBe(saved.id);
});

test("flags make a request, and override a file's fields", async () => {
  const { cli } = await workspace();
  cli.save("base.json", { name: "from-file", url: receiver.url, event_types: ["a.b"], retry: { factor: 3 } });
  const saved = await cli.json(
    "subscriptions save --request base.json --name orders --event-types order.*,cart.lost --event-types x --no-envelope --retry-initial 7 --statuses 200 201 --ordered",
    ["--header", "X-Api-Key: a:b"],
  );
  expect(saved).toMatchObject({
    name: "orders",
    event_types: ["order.*", "cart.lost", "x"],
    envelope: false,
    ordered: true,
    statuses: [200, 201],
    retry: { initial_seconds: 7, factor: 3 },
  });
  await cli.json("events emit x --data 41");
  const request = await eventually(() => receiver.requests.find(({ text }) => text === "41") ?? false);
  expect(request.headers["x-api-key"]).toBe("a:b");
});

test("event data is sent and read back byte for byte", async () => {
  const { cli } = await workspace();
  const data = String.raw`{"z":1,"10":2, "a":1.0,"n":1152921506151679042,"s":"a\u0000b\ud800é😀"}`;
  await cli.json(
    `subscriptions save --name exact --url ${receiver.url}/exact --event-types * --format plain`,
  );
  cli.save("data.json", onWindows(data));
  cli.save("event.json", `{"type":"a.b","data":${data}}`);
  const { id } = await cli.json("events emit a.b --data", [data]);
  await cli.json("events emit a.b --data-file data.json");
  await cli.json("events emit --request event.json");
  await cli.json("events emit-batch --request -", [], {
    stdin: `{"events":[{"type":"a.b","data":${data}}]}`,
  });

  const bodies = () => receiver.requests.filter(({ url }) => url === "/exact").map(({ text }) => text);
  await eventually(() => expect(bodies()).toEqual([data, data, data, data]));
  expect((await cli.run(`events read ${id} --output json`)).stdout).toContain(`"data":${data}`);
  expect((await cli.run(`events read ${id}`)).stdout).toContain(data);
});

test("a table escapes what would steer a terminal", async () => {
  const { tenant, cli } = await workspace();
  const { id } = await tenant.emit("a.b", "\u009b2J\u202e");
  expect((await cli.run(`events read ${id}`)).stdout).toContain(String.raw`"\u009b2J\u202e"`);
});

test("a list says when there is more, and --all fetches it", async () => {
  const { tenant, cli } = await workspace();
  await tenant.emitMany(5);
  const page = await cli.run("events list --limit 2");
  expect(page.stdout.trimEnd().split("\n")).toHaveLength(3);
  expect(page.stderr).toMatch(/--cursor \S+/);
  expect((await cli.json("events list --limit 2 --all")).items.map(({ data }) => data.n).sort()).toEqual([
    1, 2, 3, 4, 5,
  ]);
});

test("a grant is narrowed by typed flags, and not by the workspace", async () => {
  const { tenant, cli } = await workspace();
  const { id } = await cli.json("principals create ci");
  const grant = `grants create --principal-id ${id} --role viewer`;
  expect(await cli.json(grant)).toMatchObject({ project_id: null, environment_id: null });
  expect(await cli.json(`${grant} --project default`)).toMatchObject({
    project_id: tenant.project_id,
    environment_id: null,
  });
});

test("dispatch pause holds every delivery until resume", async () => {
  const { tenant, cli } = await workspace();
  await tenant.subscribeByUrl(receiver, { name: "held" });
  expect(await cli.json("dispatch pause")).toEqual({ paused: true });
  await tenant.emit();
  expect(await cli.json("subscriptions health held")).toMatchObject({ name: "held", backlog: 1 });
  expect(await cli.json("dispatch resume")).toEqual({ paused: false });
  await tenant.until({ status: "delivered" });
});

describe("import", () => {
  const secret = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;
  const line = (project, more = {}) =>
    JSON.stringify({
      project,
      environment: "live",
      name: "main",
      url: receiver.url,
      event_types: ["*"],
      secret,
      ...more,
    });

  test("has a dry run, shows progress, keeps secrets and can be repeated", async () => {
    const { cli } = await workspace();
    cli.save("all.jsonl", onWindows(Array.from({ length: 101 }, (_, n) => line(`cus_${n}`)).join("\n")));
    cli.save("two.jsonl", `${line("cus_0")}\n${line("cus_100")}`);
    expect(await cli.json("subscriptions import two.jsonl --dry-run")).toMatchObject({ created: 2 });
    expect((await cli.json("projects list")).items).toHaveLength(1);

    const first = await cli.run("subscriptions import all.jsonl");
    expect(first).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/created +101/),
      stderr: expect.stringContaining("of 101 lines"),
    });
    expect(await cli.json("subscriptions import two.jsonl")).toMatchObject({ created: 0, unchanged: 2 });
    expect(await cli.json("subscriptions secret main --project cus_100 --environment live")).toMatchObject({
      secret,
    });
  });

  test("names each bad line, quotes none, and imports the rest", async () => {
    const { cli } = await workspace();
    const stdin = [
      line("a"),
      "",
      `{"secret": ${secret}}`,
      line("b", { url: "nowhere" }),
      line("a"),
      line("c"),
    ].join("\n");
    const { status, stdout, stderr } = await cli.run("subscriptions import - --output json", [], { stdin });
    expect(status).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      created: 2,
      errors: [
        { line: 3, error: expect.stringContaining("not valid JSON") },
        { line: 4, error: expect.stringContaining("url") },
        { line: 5, error: expect.stringContaining("Line 1") },
      ],
    });
    expect(stdout + stderr).not.toContain("whsec_");
  });
});

test("a missing scope is named", async () => {
  const { cli } = await workspace();
  const create = "portal-links create --project cus_42 --environment live --event-types invoice.*";
  expect((await cli.run(create)).stderr).toContain('There is no project "cus_42"');
  await cli.json("projects create cus_42");
  expect((await cli.run(create)).stderr).toContain('There is no environment "live"');
  await cli.json("environments create live --project cus_42");
  expect((await cli.json(create)).url).toContain("/console/");
});
