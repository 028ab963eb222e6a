import { randomBytes } from "node:crypto";
import { brotliCompressSync, constants, deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { eventually, runWeave } from "../harness/index.ts";
import { expectProblem, sharedInstallation } from "../harness/scenario.ts";
import { failWith, shop } from "./fixtures.ts";

const weave = sharedInstallation({ env: { WEAVE_LOG_LEVEL: "debug" } });
const keeping = { keep_responses: true };
const responseOf = async (tenant) => (await tenant.inspect(await tenant.attempt())).response;

async function countKept({ tenant_id }) {
  const query = "select from weave.attempts where tenant_id = $1 and response_ciphertext is not null";
  return (await weave.db.sql(query, [tenant_id])).length;
}

test("nothing is kept by default, of an acknowledgment, or on a reviewed connection", async () => {
  const tenant = await shop(weave, failWith("No such order"));
  expect(tenant.saved.keep_responses).toBe(false);
  expect(await responseOf(tenant)).toEqual({ state: "not_kept", text: null, truncated: false });

  await tenant.edit(keeping);
  expect(await tenant.edit({ timeout_seconds: 9 })).toMatchObject(keeping);
  tenant.receiver.handler = failWith("Thanks", {}, 200);
  expect(await responseOf(tenant)).toBeNull();

  tenant.receiver.handler = failWith("No such order");
  const connection_revision_id = (await tenant.connect(tenant.receiver)).id;
  expect((await tenant.edit({ connection_revision_id, path: "/hook", format: "weave" })).keep_responses).toBe(
    false,
  );
  expectProblem(
    await tenant.request("PATCH", `${tenant.E}/subscriptions/shop`, keeping),
    422,
    "WV-VALIDATION",
  );
  expect((await responseOf(tenant)).state).toBe("not_kept");
  expect(await countKept(tenant)).toBe(0);
});

test("any kind of body shows as text, of at most its first KiB", async () => {
  const tenant = await shop(weave, () => 500, keeping);
  const bomb = Buffer.alloc(32 * 2 ** 20, "x");
  const quickly = { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } };
  const encoded = (encoding) => ({ "content-encoding": encoding });
  const kib = "x".repeat(1_024);
  const cases = {
    empty: [failWith(""), "", false],
    markup: [failWith("<script>alert(1)</script>\r\n\t&amp;"), "<script>alert(1)</script>\n\t&amp;", false],
    binary: [failWith(Buffer.from([0, 0x1b, 0xff, 0x41])), "\\u0000\\u001b\ufffdA", false],
    "exactly 1 KiB": [failWith(kib), kib, false],
    "cut inside a character": [failWith(`${kib.slice(1)}é`), kib.slice(1), true],
    huge: [failWith(bomb), kib, true],
    latin1: [
      failWith(Buffer.from("é", "latin1"), { "content-type": "text/html; charset=ISO-8859-1" }),
      "é",
      false,
    ],
    "unknown charset": [failWith("é", { "content-type": "text/html; charset=nonsense" }), "é", false],
    gzip: [failWith(gzipSync("Bad order"), encoded("GZIP")), "Bad order", false],
    deflate: [failWith(deflateSync("Bad order"), encoded("deflate")), "Bad order", false],
    "gzip bomb": [failWith(gzipSync(bomb), encoded("gzip")), kib, true],
    "brotli bomb": [failWith(brotliCompressSync(bomb, quickly), encoded("br")), kib, true],
    "not really gzip": [failWith("Bad order", encoded("gzip")), "Bad order", false],
    "never ends": [(_request, response) => void response.writeHead(422).write("Bad"), "Bad", true],
  };
  for (const [name, [handler, text, truncated]] of Object.entries(cases)) {
    tenant.receiver.handler = handler;
    expect(await responseOf(tenant), name).toEqual({ state: "kept", text, truncated });
  }
});

test("a secret that the receiver repeats is masked, even across the cut", async () => {
  const auth = { type: "basic", username: "shop", password: "hunter2/pass" };
  const echo = ({ headers }, response) => {
    const said = [
      headers.authorization,
      headers["webhook-signature"],
      "hunter2\\/pass",
      headers["webhook-id"],
    ];
    response.writeHead(401).end(said.join(" ").padEnd(1_020) + headers["x-api-key"]);
  };
  const tenant = await shop(weave, echo, { ...keeping, auth, headers: { "X-Api-Key": "a-private-key" } });
  expect((await responseOf(tenant)).text).toMatch(/^Basic \*+ \*+ \*+ [\da-f-]{36} +\*{4}$/);
});

test("a response is kept for a delivery that was closed during the attempt", async () => {
  const tenant = await shop(weave, undefined, keeping);
  tenant.receiver.handler = async (request, response) => {
    const [{ id }] = await tenant.deliveries();
    await tenant.ok("POST", `${tenant.E}/deliveries/${id}/close`, {});
    failWith("Too late")(request, response);
  };
  expect((await responseOf(tenant)).text).toBe("Too late");
});

test("a response is unreadable in the database and the logs, and goes with its event", async () => {
  const words = randomBytes(12).toString("hex");
  const tenant = await shop(weave, failWith(words), keeping);
  const [erased, expired, purged] = [await tenant.attempt(), await tenant.attempt(), await tenant.attempt()];
  expect((await tenant.inspect(purged)).response.text).toBe(words);
  const stored = await weave.db.sql(
    "select concat(a, encode(decode(response_ciphertext, 'base64'), 'escape')) from weave.attempts a",
  );
  expect(JSON.stringify(stored) + weave.api.output() + weave.dispatcher.output()).not.toContain(words);
  expect(await countKept(tenant)).toBe(3);

  await tenant.ok("DELETE", `${tenant.E}/events/${erased.event_id}`);
  expect(await countKept(tenant)).toBe(2);

  await tenant.ok("POST", `${tenant.E}/deliveries/${expired.id}/close`, {});
  await eventually(async () => {
    await weave.db.sql("select weave.expire_events(0, 1000)");
    return (await countKept(tenant)) === 1;
  });

  await tenant.ok("DELETE", tenant.P);
  await eventually(async () => {
    await weave.db.sql("select weave.purge_deleted(1000)");
    return (await countKept(tenant)) === 0;
  });
});

// Last, since it changes the installation's key.
test("weave keys rewrap moves responses to the new key, and forget deletes those of a lost one", async () => {
  const tenant = await shop(weave, failWith("No such order"), keeping);
  const delivery = await tenant.attempt();
  const keyIds = async () =>
    (await weave.db.sql("select distinct key_id from weave.stored_secrets"))[0].key_id;
  const [oldKey, newKey] = [weave.settings.WEAVE_MASTER_KEY, randomBytes(32).toString("base64")];
  const keys = (command, WEAVE_MASTER_KEY) =>
    runWeave(["keys", ...command], { env: { ...weave.settings, WEAVE_MASTER_KEY } });

  const [moved, api] = await Promise.all([
    keys(["rewrap"], `${newKey},${oldKey}`),
    weave.startApi({ WEAVE_MASTER_KEY: newKey }),
  ]);
  expect(moved.stdout).toMatch(/and \d+ kept responses/);
  const headers = { authorization: `Bearer ${tenant.token}` };
  const underNewKey = await (await fetch(api.url + tenant.pathOf(delivery), { headers })).json();
  expect(underNewKey.response.text).toBe("No such order");
  expect((await tenant.inspect(delivery)).response.state).toBe("key_missing");

  const lostKeyId = await keyIds();
  await weave.db.sql("delete from weave.stored_secrets");
  expect(await keys(["forget", lostKeyId], oldKey)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Deleted \d+ kept responses\.\n$/),
  });
  expect(await tenant.inspect(delivery)).toMatchObject({ http_status: 422, response: { state: "not_kept" } });
});
