import { z } from "zod";

export interface OidcSettings {
  issuer: string;
  clientId: string;
  clientSecret: string;
  scopes: string;
  groupsClaim: string;
  recheckSeconds: number;
  sessionSeconds: number;
  /** With the path that the API is mounted under, if any. */
  publicUrl: string;
}

/** Whether secrets sent there are encrypted, or stay on this machine. */
export function isPrivateEnough(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === "https:" || ["localhost", "127.0.0.1", "[::1]"].includes(hostname);
}

export const oidcIssuer = z
  .url({ protocol: /^https?$/, error: "must be a URL, such as https://login.example.com", abort: true })
  .refine(isPrivateEnough, "must be https, unless the provider is on this machine")
  .refine(
    (url) => !url.includes("/.well-known/"),
    "must be the issuer itself, without /.well-known/ and what follows",
  );

export const oidcScopes = z
  .string()
  .transform((text) => [...new Set(["openid", ...text.split(/[\s,]+/).filter(Boolean)])].join(" "));
