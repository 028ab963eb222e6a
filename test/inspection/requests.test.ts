import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { explicitMode, openTerminal } from "../cli/terminal.ts";
import { handleSecret } from "../harness/installation.ts";
import { expectProblem, sharedInstallation } from "../harness/scenario.ts";
import { failWith, shop } from "./fixtures.ts";

const weave = sharedInstallation();
const awkward = `{ "id": 12345678901234567890,\r\n\t"note": "it's $(HOME) \`pwd\` 100% \\\\ \\n é \u009b\u202e!" }`;
const names = ({ headers }) => headers.map(({ name }) => name);

function expectAsReceived(request, received) {
  const { host, connection, "content-length": _, ...headers } = received.headers;
  expect(request).toMatchObject({ sent: "yes", method: received.method, body: received.text });
  expect(request.url).toBe(`http://${host}${received.url}`);
  expect(names(request).map((name) => name.toLowerCase())).toEqual(Object.keys(headers));
  for (const { name, value, accuracy } of request.headers) {
    const actual = headers[name.toLowerCase()];
    if (accuracy === "exact") expect(value).toBe(actual);
    if (accuracy === "approximate") expect(Math.abs(value - actual)).toBeLessThan(30);
    if (accuracy === "masked") expect(value).toMatch(/^(Basic |Bearer )?\*+$/);
    if (/signature|authorization|api-key/i.test(name)) expect(JSON.stringify(request)).not.toContain(actual);
  }
}

test.each([
  { format: "standard", auth: { type: "basic", username: "shop", password: "a-password" } },
  { format: "standard", envelope: false, header_prefix: "svix", signing: "ed25519" },
  {
    format: "plain",
    headers: { "X-Api-Key": "a-private-key", "content-type": "text/json", "User-Agent": "us" },
  },
  { format: "weave" },
])("a request is rebuilt as the receiver got it: %j", async (settings) => {
  const tenant = await shop(weave, () => 204, settings);
  await tenant.edit({ url: `${tenant.receiver.url}/é//hook?q=[1]#fragment` });
  const details = await tenant.inspect(await tenant.attempt(awkward));
  expectAsReceived(details.request, tenant.receiver.requests[0]);
  expect(details).toMatchObject({ generation: 1, revision: 2, outcome: "ACK", response: null });
});

test("each attempt is shown as of the revision that it used", async () => {
  const tenant = await shop(weave, () => 401, { headers: { "X-Old-Api-Key": "the-old-key" } });
  const delivery = await tenant.attempt();
  const headers = { "X-Old-Api-Key": null, "X-Api-Key": "the-new-key" };
  const { changes } = await tenant.edit({ url: `${tenant.receiver.url}/new`, format: "plain", headers });
  expect(changes.sort()).toEqual(["format", "headers", "url"]);
  tenant.receiver.handler = () => 204;
  await tenant.ok("POST", `${tenant.E}/deliveries/${delivery.id}/retry`, {});
  await tenant.until({ status: "delivered" });
  const first = async () => (await tenant.inspect(delivery, undefined, "?generation=1")).request;

  expectAsReceived(await first(), tenant.receiver.requests[0]);
  expectAsReceived((await tenant.inspect(delivery)).request, tenant.receiver.requests[1]);
  expectProblem(await tenant.request("GET", tenant.pathOf(delivery, "?generation=3")), 404, "WV-NOT-FOUND");
  expectProblem(await tenant.request("GET", tenant.pathOf(delivery, "?generation=0")), 422, "WV-VALIDATION");

  // As release 0.1.0 left its revisions.
  await weave.db.sql("update weave.revisions set own_header_names = null where tenant_id = $1", [
    tenant.tenant_id,
  ]);
  expect(names(await first())).not.toContain("X-Api-Key");
  expect((await first()).notes.join()).toContain("own headers at that time are not known");
  expectAsReceived((await tenant.inspect(delivery)).request, tenant.receiver.requests[1]);
});

test("an attempt says when nothing was sent, or when that is not known", async () => {
  const tenant = await shop(weave, (_request, response) => void response.destroy());
  expect((await tenant.inspect(await tenant.attempt())).request.sent).toBe("unknown");
  await tenant.receiver.stop();
  const { request, reason, response } = await tenant.inspect(await tenant.attempt());
  expect([request.sent, reason, response]).toEqual(["no", "connect", null]);
  expect(request.notes[0]).toContain("Nothing was sent");
});

test("a reviewed connection's origin is shown only to those who may read the connection", async () => {
  const tenant = await shop(weave, () => 500, {}, "subscribe");
  const delivery = await tenant.attempt();
  const { request } = await tenant.inspect(delivery);
  expectAsReceived(request, tenant.receiver.requests[0]);
  expect(JSON.stringify(request)).not.toContain(handleSecret);

  const seen = (await tenant.inspect(delivery, (await tenant.member(["viewer"])).token)).request;
  expect(seen.url).toBe("https://********/hook");
  expect(JSON.stringify(seen)).not.toContain(new URL(tenant.receiver.url).host);
});

test("the body and the response are only for those who may read the event", async () => {
  const tenant = await shop(weave, failWith("No such order"), { keep_responses: true });
  const delivery = await tenant.attempt('{"card":"private-data"}');
  const { token } = await tenant.member([{ role: "viewer", resources: ["shop"] }]);
  const seen = await tenant.inspect(delivery, token);
  expect(seen.request).toMatchObject({ url: `${tenant.receiver.url}/hook`, body: null, curl: null });
  expect(seen.response).toEqual({ state: "withheld", text: null, truncated: false });
  expect(JSON.stringify(seen)).not.toMatch(/private-data|No such order/);

  const link = await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["*"] });
  const refused = await tenant.request("GET", tenant.pathOf(delivery), undefined, link.token);
  expect([403, 404]).toContain(refused.status);
});

test("the command line shows an attempt as text, and its curl command repeats the request", async () => {
  const answer = "<b>Bad</b>\x1b[2J\x9b\x07\u202e\r\nResponse: HTTP 200\rgone";
  const tenant = await shop(weave, failWith(answer), {
    headers: { "X-It's": "a-key" },
  });
  await tenant.edit({ url: `${tenant.receiver.url}/it's/$(pwd)?q=[1]{a,b}\\` });
  const cli = openTerminal(explicitMode(weave.url, tenant));
  onTestFinished(cli.close);
  await cli.json("subscriptions update shop --keep-responses --send-traceparent");
  const { id } = await tenant.attempt(awkward);
  expect(await cli.json("subscriptions update shop --reset keep_responses")).toMatchObject({
    keep_responses: false,
    send_traceparent: true,
  });
  const [shown, curl] = await Promise.all(
    ["inspect", "curl"].map((name) => cli.run(`deliveries ${name} ${id} --generation 1`)),
  );

  expect(shown.stdout).toContain(
    "Response: HTTP 422\n  <b>Bad</b>\\u001b[2J\\u009b\\u0007\\u202e\n  Response: HTTP 200\\u000dgone\n",
  );
  expect(shown.stdout).toContain("12345678901234567890");
  expect(shown.stdout).not.toMatch(/[^\P{Cc}\t\n]|\u202e/u);
  expect(curl.stderr).toContain("signatures are masked");

  const shell = spawn("sh", { stdio: ["pipe", "ignore", "ignore"], env: { PATH: process.env.PATH } });
  shell.stdin.end(curl.stdout);
  expect(await once(shell, "close")).toEqual([0, null]);
  const [original, copy] = tenant.receiver.requests;
  expect(copy).toMatchObject({ method: "POST", url: original.url, text: original.text });
  expect(copy.headers).toMatchObject({ "webhook-id": original.headers["webhook-id"], "x-it's": "********" });
});

test("a built-in event's body needs the authority to read its record", async () => {
  const tenant = await shop(weave, () => 204, { format: "weave", event_types: ["run.transition"] });
  await tenant.ok("POST", `${tenant.E}/runs/${randomUUID()}/transitions`, { status: "running" });
  const [delivery] = await tenant.until({ status: "delivered" });
  const requestFor = async (role) =>
    (await tenant.inspect(delivery, (await tenant.member([role])).token)).request;
  expectAsReceived(await requestFor("viewer"), tenant.receiver.requests[0]);
  expect((await requestFor("operator")).body).toBeNull();
});
