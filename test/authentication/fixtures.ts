import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:https";
import path from "node:path";
import { freePort } from "@weave-outbox/local-postgres";
import { onTestFinished } from "vitest";
import { requireProgram, startServer, testFolder } from "../deploy/programs.ts";
import { startOAuth2Server } from "../harness/oauth2-server.ts";

export const basic = (username, password) =>
  `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;

export const tlsOf = ({ cert, key }) => ({ client_certificate: cert, client_key: key });

export const save = (tenant, request) =>
  tenant.request("POST", `${tenant.E}/subscriptions`, {
    name: "orders",
    event_types: ["*"],
    url: "https://127.0.0.1:1/hook",
    ...request,
  });

export const edit = (tenant, name, request) =>
  tenant.request("PATCH", `${tenant.E}/subscriptions/${name}`, request);

/** Emits one event and waits until the receiver has a request more. */
export async function nextRequest(tenant, receiver) {
  const count = receiver.requests.length;
  await tenant.emit();
  return (await receiver.received(count + 1))[count];
}

/** The attempts of the tenant's one incident. */
export async function failedAttempts(tenant) {
  const [incident] = await tenant.until({ status: "incident" });
  return tenant.attempts(incident);
}

export async function testOAuth2Server(options?) {
  const server = await startOAuth2Server(options);
  onTestFinished(server.stop);
  return server;
}

/** Runs openssl in a folder that holds these files, and returns what it prints. */
export function openssl(command, files = {}) {
  const cwd = testFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(cwd, name), text);
  return execFileSync("openssl", command.split(" "), { cwd, encoding: "utf8", stdio: "pipe" });
}

/** An https server that demands a client certificate, and notes the TLS connection of each request. */
export async function tlsReceiver(authority) {
  const requests = [];
  const options = { ...authority.issue("127.0.0.1"), ca: authority.cert, requestCert: true };
  const server = createServer(options, ({ url, headers, socket }, response) => {
    const client = socket.getPeerCertificate().subject.CN;
    requests.push({ url, headers, client, socket, resumed: socket.isSessionReused() });
    response.writeHead(204).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { requests, url: `https://127.0.0.1:${server.address().port}` };
}

/** nginx in front of a receiver. It admits only clients of this authority, and names each in X-Client. */
export async function nginxGateway(context, authority, receiver) {
  const program = requireProgram(context, "nginx");
  const [folder, port] = [testFolder(), await freePort()];
  const { cert, key } = authority.issue("127.0.0.1");
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  const configuration = `daemon off;
    pid nginx.pid;
    events {}
    http {
      access_log off;
      ${temporary.map((kind) => `${kind}_temp_path ${kind};`).join("\n")}
      server {
        listen 127.0.0.1:${port} ssl;
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate server.pem;
        ssl_certificate_key server.pem;
        ssl_client_certificate authority.pem;
        ssl_verify_client on;
        ssl_verify_depth 2;
        location / {
          proxy_set_header X-Client $ssl_client_s_dn;
          proxy_pass ${receiver.url};
        }
      }
    }`;
  const files = { "nginx.conf": configuration, "server.pem": cert + key, "authority.pem": authority.cert };
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(folder, name), text);
  await startServer(program, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], port);
  return { url: `https://127.0.0.1:${port}` };
}
