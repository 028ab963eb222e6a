import { afterAll, expect, onTestFinished, test } from "vitest";
import { startInstallation, startReceiver } from "../harness/index.ts";
import { openWorkspace } from "./terminal.ts";

const [installation, receiver] = await Promise.all([startInstallation(), startReceiver(() => 422)]);
afterAll(() => Promise.all([installation.stop(), receiver.stop()]));

const workspace = () => openWorkspace(installation, onTestFinished);

/** A printed table's rows, by heading. */
function rowsOf({ stdout }) {
  const [headings, ...rows] = stdout
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/ +/));
  return rows.map((row) => Object.fromEntries(headings.map((heading, n) => [heading, row[n]])));
}

test("the tables show why a delivery failed, what blocks another, and each attempt's revision", async () => {
  const { tenant, cli } = await workspace();
  await tenant.subscribeByUrl(receiver, { ordered: true, retry: { delays_seconds: [0] } });
  await cli.json("events emit order.paid --data 1 --ordering-key k");
  const [{ id }] = await tenant.until({ status: "incident" });
  await cli.json("events emit order.shipped --data 2 --ordering-key k");
  await expect
    .poll(async () => rowsOf(await cli.run("deliveries list")), { timeout: 20_000 })
    .toMatchObject([
      { STATUS: "pending", BLOCKED_BY: id },
      { STATUS: "incident", HTTP_STATUS: "422", REASON: "-" },
    ]);
  expect(rowsOf(await cli.run(`deliveries history ${id}`))).toMatchObject([
    { REVISION: "1" },
    { REVISION: "1" },
  ]);
});

test("a refusal names the flag for the field at fault, and gives its message once", async () => {
  const { cli } = await workspace();
  const save = `subscriptions save --name orders --url ${receiver.url} --event-types *`;
  const untyped = await cli.run(`${save} --username weave`);
  expect(untyped.status).toBe(1);
  expect(untyped.stderr.match(/set with .*/g)).toEqual(["set with --auth <type>"]);

  cli.save("root.crt", "not PEM");
  const { stderr } = await cli.run(`${save.replace("http:", "https:")} --certificate-authority root.crt`);
  expect(stderr.match(/holds no certificate/g)).toHaveLength(1);
  expect(stderr).toContain("set with --certificate-authority <file>");
});

test("the history of a mistyped name is an error, not an empty list", async () => {
  const { tenant, cli } = await workspace();
  await tenant.subscribeByUrl(receiver, { name: "orders" });
  expect(rowsOf(await cli.run("subscriptions history orders"))).toMatchObject([{ REVISION: "1" }]);
  expect(await cli.run("subscriptions history ordres")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('There is no subscription "ordres"'),
  });
});

test.each([
  "subscriptions read ordres",
  "subscriptions pause ordres",
  "deliveries list --subscription ordres",
])("%s quotes the name that it did not find", async (line) => {
  const { cli } = await workspace();
  expect((await cli.run(line)).stderr).toContain('There is no subscription "ordres"');
});

test("a flag that swallowed the argument is named, and its values are not shown", async () => {
  const { cli } = await workspace();
  const { status, stderr } = await cli.run("subscriptions update --header X-Key:hidden orders");
  expect(status).toBe(2);
  expect(stderr).toMatch(/Every word after --header .* before the flags/);
  expect(stderr).not.toContain("hidden");
  expect((await cli.run("events emit --data 1 --tag a order.paid")).stderr).toContain(
    "Every word after --tag",
  );
  expect((await cli.run("subscriptions update --header X-Key:hidden")).stderr).not.toContain("Every word");
});

test("enable suggests a command that sends the missed event, and test one that finds its delivery", async () => {
  const { tenant, cli } = await workspace();
  const suggested = async (command) => /: weave (.*)/.exec((await cli.run(command)).stderr)[1];
  await tenant.subscribeByUrl(receiver, { name: "orders" });
  await cli.json("subscriptions disable orders");
  await tenant.emit();
  const replay = await suggested("subscriptions enable orders");
  expect((await cli.run("subscriptions replay orders")).stderr).toContain("add --include-unmatched");
  expect(await cli.json(replay.replace("TIME", "2020-01-01"))).toMatchObject({ processed: 1 });
  expect((await cli.json(await suggested("subscriptions test orders"))).items).toMatchObject([
    { event_type: "weave.test" },
  ]);
});
