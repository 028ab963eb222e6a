import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";

const keyTypes = { ec: "ec -pkeyopt ec_paramgen_curve:P-256", rsa: "rsa:2048" };

/**
 * A certificate authority, which signs itself unless it has a `parent`. `cert` and `key` are PEM text, here and
 * in what it issues. An issued `cert` is followed by its intermediates, as a server presents it.
 */
export function createAuthority(name = "authority", { keyType = "ec", parent = undefined } = {}) {
  const own = createCertificate(name, "basicConstraints=critical,CA:true", keyType, parent);
  const authority = {
    ...own,
    chain: parent ? own.cert + parent.chain : "",
    /** A certificate for these host names and addresses, which serves a server or a client. */
    issue(...names) {
      const alternatives = names.map((each) => `${isIP(each) ? "IP" : "DNS"}:${each}`);
      const extensions = `basicConstraints=CA:false -addext subjectAltName=${alternatives}`;
      const { cert, key } = createCertificate(names[0], extensions, keyType, own);
      return { cert: cert + authority.chain, key };
    },
  };
  return authority;
}

function createCertificate(name, extensions, keyType, issuer) {
  const folder = mkdtempSync(path.join(tmpdir(), "weave-certificate-"));
  try {
    if (issuer) writeFileSync(path.join(folder, "issuer"), issuer.cert + issuer.key);
    const signedBy = issuer ? " -CA issuer -CAkey issuer" : "";
    const command = `req -x509 -newkey ${keyTypes[keyType]} -nodes -keyout key -out cert -subj /CN=${name} -addext ${extensions}${signedBy}`;
    execFileSync("openssl", command.split(" "), { cwd: folder, stdio: "pipe" });
    const [cert, key] = ["cert", "key"].map((file) => readFileSync(path.join(folder, file), "utf8"));
    return { cert, key };
  } finally {
    rmSync(folder, { recursive: true });
  }
}
