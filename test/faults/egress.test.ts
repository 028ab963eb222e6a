import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import https from "node:https";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startInstallation, startReceiver } from "../harness/index.ts";
import { transportOf } from "../transport/rig.ts";

const folder = mkdtempSync(path.join(tmpdir(), "weave-tls-"));
const openssl = (line) => execFileSync("openssl", line.split(" "), { cwd: folder, stdio: "pipe" });
const noRetries = { retry: { delays_seconds: [] } };
let weave;

beforeAll(async () => {
  openssl("req -x509 -newkey rsa:2048 -nodes -keyout authority.key -out authority.pem -subj /CN=authority");
  openssl("req -new -newkey rsa:2048 -nodes -keyout receiver.key -out receiver.csr -subj /CN=receiver");
  writeFileSync(
    path.join(folder, "authority.cnf"),
    "[signing]\ndatabase = issued\nserial = serial\nnew_certs_dir = .\ndefault_md = sha256\npolicy = names\n[names]\ncommonName = supplied\n",
  );
  weave = await startInstallation({ dispatcher: false });
  await weave.startDispatcher({
    NODE_EXTRA_CA_CERTS: path.join(folder, "authority.pem"),
    // Neither of these may weaken or divert a request.
    NODE_TLS_REJECT_UNAUTHORIZED: "0",
    HTTPS_PROXY: "http://127.0.0.1:9",
  });
});
afterAll(async () => {
  await weave.stop();
  rmSync(folder, { recursive: true });
});

function certificate(name, lastYear) {
  writeFileSync(path.join(folder, "issued"), "");
  writeFileSync(path.join(folder, "serial"), "01\n");
  writeFileSync(path.join(folder, "names.cnf"), `subjectAltName = ${name}\n`);
  return openssl(
    `ca -batch -notext -config authority.cnf -name signing -cert authority.pem -keyfile authority.key -in receiver.csr -extfile names.cnf -startdate 20000101000000Z -enddate ${lastYear}0101000000Z`,
  );
}

test.each([
  ["a good certificate for a name", "localhost", "DNS:localhost", 2099, "ACK"],
  ["a good certificate for an address", "127.0.0.1", "IP:127.0.0.1", 2099, "ACK"],
  ["an expired certificate", "localhost", "DNS:localhost", 2001, "DELIVERY_FAILED"],
  ["a certificate for another name", "localhost", "DNS:other.test", 2099, "DELIVERY_FAILED"],
  ["a certificate for the address behind the name", "localhost", "IP:127.0.0.1", 2099, "DELIVERY_FAILED"],
])("%s", async (_, host, name, lastYear, outcome) => {
  let requests = 0;
  const key = readFileSync(path.join(folder, "receiver.key"));
  const server = https.createServer({ key, cert: certificate(name, lastYear) }, (_request, response) => {
    requests++;
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const tenant = await weave.newTenant();
  await tenant.subscribeByUrl({ url: `https://${host}:${server.address().port}` }, noRetries);
  await tenant.emit();

  const isGood = outcome === "ACK";
  const [delivery] = await tenant.until({ status: isGood ? "delivered" : "incident" });
  expect(await tenant.attempts(delivery)).toMatchObject([{ outcome, reason: isGood ? null : "tls" }]);
  expect(requests).toBe(isGood ? 1 : 0);
});

test("an answer that changes between attempts is judged afresh, and only the checked address is dialled", async () => {
  const receiver = await startReceiver(
    (_request, response) => void response.writeHead(204, { connection: "close" }).end(),
  );
  onTestFinished(receiver.stop);
  const answers = [["127.0.0.1"], ["127.0.0.2"], ["127.0.0.1"]];
  const { post: send, dialled } = transportOf({
    networks: ["127.0.0.1/32"],
    resolve: async () => answers.shift(),
  });
  const post = () => send(`http://changing.test:${receiver.port}`);

  expect([await post(), await post(), await post()]).toMatchObject([
    { status: 204 },
    { reason: "blocked" },
    { status: 204 },
  ]);
  expect(dialled).toEqual(["127.0.0.1", "127.0.0.1"]);
});

test("a socket that a reviewed connection opened is not lent to a subscription by URL", async () => {
  const strict = await startInstallation({ dispatcher: false });
  onTestFinished(strict.stop);
  await strict.startDispatcher({ WEAVE_URL_PRIVATE_NETWORKS: "[]" });
  const receiver = await startReceiver(() => 204, { keepAliveTimeout: 60_000 });
  onTestFinished(receiver.stop);
  await strict.subscribe(receiver, { event_types: ["reviewed"] });
  await strict.subscribeByUrl(receiver, { event_types: ["customer"], ...noRetries });

  await strict.emit("reviewed");
  await strict.until({ status: "delivered" });
  await strict.emit("customer");
  const [refused] = await strict.until({ status: "incident" });
  expect(await strict.attempts(refused)).toMatchObject([{ reason: "blocked" }]);
  expect(receiver.requests).toHaveLength(1);
});
