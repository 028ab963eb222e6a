const trustTheAuthority =
  "Put the file of the authority that signed the server's certificate in sslrootcert.";

/** Each is matched against an error's code and message. The first match wins. */
const remedies: [RegExp, string][] = [
  [/^28P01|^Error SASL/, "Correct the user and password."],
  [/^3D000/, "Create the database, or correct its name."],
  [
    /no encryption|SSL required/,
    "If the server accepts only TLS, set sslmode=verify-full. Otherwise allow this login in pg_hba.conf.",
  ],
  [
    /valid client certificate|CERTIFICATE_REQUIRED/,
    "Give this login's certificate in sslcert and its key in sslkey.",
  ],
  [/^28000/, "Correct the user, or allow it and this host in pg_hba.conf."],
  [/^53300/, "Raise max_connections, or run fewer processes."],
  [/does not support SSL/, "Turn ssl on in the server, or set sslmode=disable on a network that you trust."],
  [/^ERR_TLS_CERT_ALTNAME_INVALID/, "Use a host name that the certificate lists, or set sslmode=verify-ca."],
  [
    /^CERT_HAS_EXPIRED|^CERT_NOT_YET_VALID/,
    "Renew the server's certificate, or correct this machine's clock.",
  ],
  [/^\w*(SELF_SIGNED|UNABLE_TO_|CERT_SIGNATURE)/, trustTheAuthority],
  [/^ERR_O?SSL/, "Check the files in sslcert and sslkey, and the server's TLS settings."],
  [
    /^(EACCES|EISDIR|ENOENT) .*\b(open|read)\b/,
    "Let this user read the files in sslrootcert, sslcert and sslkey.",
  ],
  [/^(ENOTFOUND|EAI_AGAIN)/, "Correct the host name."],
  [/^(ECONNREFUSED|ENOENT)/, "Start PostgreSQL, or correct the host and port."],
  [
    /^(ETIMEDOUT|EHOSTUNREACH|ENETUNREACH)|timeout/,
    "Check the host and port, any firewall between, and the server's load.",
  ],
];

/** No session could be opened. The message has the cause and, where one is known, the remedy. */
export class ConnectionError extends Error {
  override readonly name = "ConnectionError";
  readonly code: string | undefined;
  readonly reason: string;
  readonly remedy: string;

  constructor(cause: NodeJS.ErrnoException) {
    const signs = `${cause.code ?? "Error"} ${cause.message}`;
    const reason = (cause.message || String(cause.code)).trim();
    const remedy = remedies.find(([pattern]) => pattern.test(signs))?.[1] ?? "The server's log may say more.";
    super(`Cannot connect to PostgreSQL: ${reason}. ${remedy}`, { cause });
    this.code = cause.code;
    this.reason = reason;
    this.remedy = remedy;
  }
}
