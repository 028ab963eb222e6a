import { isIP, isIPv4, isIPv6 } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { z } from "zod";

export interface EgressProxy {
  protocol: "http" | "socks5";
  host: string;
  port: number;
  credentials?: { username: string; password: string };
}

const defaultPorts = { http: 80, socks5: 1080 };
const maxSocksCredentialBytes = 255;

export const egressProxy = z.string().transform((text, context): EgressProxy => {
  const refuse = (message: string): never => {
    context.addIssue(message);
    return z.NEVER;
  };
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const protocol = url?.protocol.slice(0, -1);
  if (protocol === "socks5h") {
    return refuse(
      "must start with socks5://, since names are resolved here so that their addresses can be checked",
    );
  }
  const namesOnlyAServer =
    url?.hostname && url.port !== "0" && /^\/?$/.test(url.pathname + url.search + url.hash);
  if (!namesOnlyAServer || (protocol !== "http" && protocol !== "socks5")) {
    return refuse(
      "must be a URL such as http://user:password@host:3128 or socks5://host:1080, with any / ? or # in the password percent-encoded as %2F %3F or %23",
    );
  }
  const [username, password] = [percentDecode(url.username), percentDecode(url.password)];
  const longest = Math.max(Buffer.byteLength(username), Buffer.byteLength(password));
  if (protocol === "socks5" && longest > maxSocksCredentialBytes) {
    return refuse(`must have a user name and a password of at most ${maxSocksCredentialBytes} bytes each`);
  }
  return {
    protocol,
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port) || defaultPorts[protocol],
    credentials: username || password ? { username, password } : undefined,
  };
});

export const dnsServer = z
  .string()
  .refine(
    isAddressAndPort,
    "must be an IP address with an optional port, such as 10.0.0.2 or [fd00::2]:5353",
  );

function isAddressAndPort(text: string): boolean {
  if (isIP(text)) return true;
  const [, v6 = "", v4 = "", port] = /^(?:\[(.+)\]|(.+)):(\d+)$/.exec(text) ?? [];
  return (isIPv6(v6) || isIPv4(v4)) && Number(port) >= 1 && Number(port) <= 65_535;
}
