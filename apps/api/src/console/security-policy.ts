/** The console's content security policy. Only a tenant's portal names other origins. */
export function securityPolicy({
  images = [],
  framers = [],
}: {
  images?: string[];
  framers?: string[];
} = {}): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    ["img-src 'self'", ...images].join(" "),
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    `frame-ancestors ${framers.join(" ") || "'none'"}`,
    "require-trusted-types-for 'script'",
  ].join("; ");
}
