import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

const sslModes = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

/** As in psql, a parameter that the URL leaves out comes from a variable, or else from ~/.postgresql. */
const certificateFiles = {
  sslrootcert: ["PGSSLROOTCERT", "root.crt"],
  sslcert: ["PGSSLCERT", "postgresql.crt"],
  sslkey: ["PGSSLKEY", "postgresql.key"],
} as const;

type Files = Record<keyof typeof certificateFiles, string>;

const noFiles: Files = { sslrootcert: "", sslcert: "", sslkey: "" };

export interface SslSettings {
  mode: string;
  /** An empty path means none. */
  files: Files;
  /** The server is on this machine. */
  local: boolean;
  faults: string[];
}

/** What psql would make of a URL's TLS parameters in this environment. */
export function readSslSettings(text: string, env: NodeJS.ProcessEnv = process.env): SslSettings {
  // pg takes a user with no host, as for a socket, and URL does not.
  const url = new URL(URL.canParse(text) ? text : text.replace(/\/\/.*@\//, "///"));
  const given = Object.fromEntries(url.searchParams);
  const host = given.host || url.hostname || env.PGHOST || "localhost";
  if (/^(\/|%2f)/i.test(host)) return { mode: "disable", files: noFiles, local: true, faults: [] };
  const local = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(host);

  const files = { ...noFiles };
  for (const name of Object.keys(files) as (keyof Files)[]) {
    const [variable, usualName] = certificateFiles[name];
    const usual = path.join(env.HOME ?? homedir(), ".postgresql", usualName);
    files[name] = given[name] || env[variable] || (existsSync(usual) ? usual : "");
  }
  const publicAuthorities = files.sslrootcert === "system";
  if (publicAuthorities) files.sslrootcert = "";

  // A URL that asks for TLS without naming a mode is verified. With no word of TLS it gets psql's
  // `prefer`, except on this machine, where encryption would only cost time.
  const asksForTls = given.sslrootcert || given.sslcert || ["true", "1"].includes(given.ssl ?? "");
  const unstated = asksForTls || publicAuthorities ? "verify-full" : local ? "allow" : "prefer";
  const mode = given.sslmode || env.PGSSLMODE || unstated;
  if (mode === "disable") return { mode, files: noFiles, local, faults: [] };

  const faults = [
    !sslModes.includes(mode) && `sslmode must be one of ${sslModes.join(", ")}`,
    publicAuthorities && mode !== "verify-full" && "sslrootcert=system needs sslmode=verify-full",
    mode === "verify-ca" &&
      !files.sslrootcert &&
      "sslmode=verify-ca needs the authority's file in sslrootcert",
    ...Object.entries(files).map(
      ([name, file]) => file !== "" && !existsSync(file) && `${name} names ${file}, which does not exist`,
    ),
  ];
  return { mode, files, local, faults: faults.filter((fault) => fault !== false) };
}

/**
 * The URL as pg's libpq-compatible mode needs it. That mode tries only one way, so `prefer` and `allow`
 * give two URLs, in the order in which psql would try them.
 */
export function waysToConnect(url: string, env: NodeJS.ProcessEnv = process.env): [string, string?] {
  const { mode, files } = readSslSettings(url, env);
  const way = (sslmode: string): string => {
    const added = new URLSearchParams({ ...files, sslmode, uselibpqcompat: "true" });
    // The last value of a parameter wins. Slashes stay bare, since pg escapes a URL with a space again.
    return `${url}${url.includes("?") ? "&" : "?"}${String(added).replaceAll("%2F", "/")}`;
  };
  if (mode === "prefer") return [way("prefer"), way("disable")];
  if (mode === "allow") return [way("disable"), way("prefer")];
  return [way(mode)];
}
