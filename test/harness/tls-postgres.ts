import { execFileSync } from "node:child_process";
import { appendFileSync, chownSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { startCluster } from "@weave-outbox/local-postgres";
import { runOnce } from "./database.ts";
import { serverBinaries } from "./server.ts";

const logins = {
  postgres: "host all postgres all scram-sha-256",
  either_way: "host all either_way all scram-sha-256",
  tls_only: "hostssl all tls_only all scram-sha-256",
  plain_only: "hostnossl all plain_only all scram-sha-256",
  by_certificate: "hostssl all by_certificate all cert",
};

/**
 * A PostgreSQL server whose certificate, for `localhost`, comes from a private authority. Each login above
 * owns a database of its name.
 */
export async function startTlsServer() {
  const dataDir = mkdtempSync(path.join(tmpdir(), "weave-tls-"));
  const inFolder = (name) => path.join(dataDir, name);
  function certify(name, subject, signing = "") {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${subject}`;
    const line = `${request} -keyout ${name}.key -out ${name}.pem${signing}`;
    execFileSync("openssl", line.split(" "), { cwd: dataDir, stdio: "pipe" });
    return inFolder(`${name}.pem`);
  }
  const signed = " -CA authority.pem -CAkey authority.key -addext basicConstraints=CA:false";
  const files = {
    authority: certify("authority", "authority"),
    otherAuthority: certify("other", "other"),
    server: certify("server", "localhost", `${signed} -addext subjectAltName=DNS:localhost`),
    client: certify("client", "by_certificate", signed),
    clientKey: inFolder("client.key"),
  };

  const options = { binaries: serverBinaries(), dataDir, durable: false };
  const plain = await startCluster(options);
  for (const login of Object.keys(logins).slice(1)) {
    await runOnce(
      plain.url,
      `create role ${login} login createrole password 'right'`,
      `create database ${login} owner ${login}`,
    );
  }
  await plain.stop();
  const { uid, gid } = statSync(dataDir);
  chownSync(inFolder("server.key"), uid, gid);
  writeFileSync(inFolder("cluster/pg_hba.conf"), Object.values(logins).join("\n"));
  appendFileSync(
    inFolder("cluster/postgresql.conf"),
    "ssl = on\nssl_cert_file = '../server.pem'\nssl_key_file = '../server.key'\nssl_ca_file = '../authority.pem'\n",
  );
  const cluster = await startCluster(options);
  return {
    files,
    urlOf: (login, host = "localhost") =>
      `postgres://${login}:right@${host}:${new URL(cluster.url).port}/${login}`,
    async stop() {
      await cluster.stop();
      rmSync(dataDir, { recursive: true });
    },
  };
}
