import { readFileSync } from "node:fs";
import { readSslSettings } from "@weave-outbox/store";
import ipaddr from "ipaddr.js";
import { z } from "zod";
import { dnsServer, type EgressProxy, egressProxy } from "./egress/egress-settings.ts";
import { isPrivateEnough, type OidcSettings, oidcIssuer, oidcScopes } from "./oidc-settings.ts";

export class SettingError extends Error {
  override readonly name = "SettingError";
}

const whole = (min: number, max: number, fallback: number): z.ZodDefault<z.ZodCoercedNumber> => {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number({ error }).int({ error }).min(min, { error }).max(max, { error }).default(fallback);
};

const daysError = { error: "must be a number above 0 and up to 36500; leave it unset to keep everything" };
const days = z.coerce.number(daysError).positive(daysError).max(36_500, daysError);

const json = z.string().transform((text, context): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue('must be JSON, such as [] or ["..."]');
    return z.NEVER;
  }
});

const databaseUrl = z
  .string({ error: "is required, such as postgres://user:password@host:5432/database" })
  .regex(/^postgres(ql)?:\/\//i, {
    error: "must be a URL such as postgres://user:password@host:5432/database",
    abort: true,
  })
  .refine(namesOneServer, {
    error: "must name one host, with any / ? or # in the password percent-encoded as %2F %3F or %23",
    abort: true,
  })
  .superRefine((url, context) => {
    for (const fault of readSslSettings(url).faults) context.addIssue(fault);
  });

function namesOneServer(text: string): boolean {
  // pg takes a user with no host, as for a socket, and URL does not.
  const url = text.replace("@/", "@socket/");
  return URL.canParse(url) && !new URL(url).host.includes(",") && !url.includes("#");
}

const networks = json
  .pipe(z.array(z.string().refine(ipaddr.isValidCIDR, "must be a CIDR block, such as 10.0.0.0/8")))
  .prefault("[]");

const id = z.guid().toLowerCase();

const scopeForms = 'must be "tenant/project/environment" or {tenant_id, project_id, environment_id}';

const secretGrant = z
  .strictObject({
    scope: z.union(
      [
        z.string().regex(/^[^/]+\/[^/]+\/[^/]+$/, scopeForms),
        z.strictObject({ tenant_id: id, project_id: id, environment_id: id }),
      ],
      { error: scopeForms },
    ),
    handle: z.string().min(1),
    provider: z.enum(["env", "file"]),
    locator: z.string().min(1),
  })
  .refine(({ provider, locator }) => provider !== "env" || locator.startsWith("WEAVE_CONNECTION_SECRET_"), {
    path: ["locator"],
    error: "must name a variable that starts with WEAVE_CONNECTION_SECRET_",
  });

const masterKeys = z
  .string()
  .transform((text) =>
    text
      .split(",")
      .map((key) => key.trim())
      .filter(Boolean),
  )
  .pipe(
    z.array(
      z
        .string()
        .regex(
          /^[A-Za-z0-9+/]{43}=?$/,
          "must be 32 bytes in base64; make one with `openssl rand -base64 32`",
        ),
    ),
  )
  .transform((keys) => keys.map((key) => Buffer.from(key, "base64")))
  .prefault("");

/** Each may be given as a file instead, so that it stays out of the process's environment. */
const secretSettings = [
  "WEAVE_DATABASE_URL",
  "WEAVE_SCHEDULER_DATABASE_URL",
  "WEAVE_MASTER_KEY",
  "WEAVE_OIDC_CLIENT_SECRET",
  "WEAVE_EGRESS_PROXY",
];

const secretFile = z
  .string()
  .optional()
  .describe("A file that holds the setting above, such as a mounted Secret. Set only one of the two.");

/** Every setting. Parsing, error messages and docs/settings.md all come from here. */
export const settingsSchema = z.object({
  WEAVE_DATABASE_URL: databaseUrl.describe(
    "The URL of the PostgreSQL database that contains the `weave` schema.",
  ),
  WEAVE_DATABASE_URL_FILE: secretFile,
  WEAVE_SCHEDULER_DATABASE_URL: databaseUrl
    .optional()
    .describe(
      "A separate database URL for the dispatcher, so that it can have its own login. It defaults to `WEAVE_DATABASE_URL`.",
    ),
  WEAVE_SCHEDULER_DATABASE_URL_FILE: secretFile,
  WEAVE_SCHEDULER_ENABLED: z
    .stringbool({ error: "must be true or false" })
    .default(true)
    .describe("Whether `weave serve` also runs the dispatcher."),
  WEAVE_HOST: z
    .string()
    .default("127.0.0.1")
    .describe("The address on which the API and the metrics port listen."),
  WEAVE_PORT: whole(0, 65_535, 8080).describe("The API's port."),
  WEAVE_PUBLIC_URL: z
    .url({ protocol: /^https?$/, error: "must be an origin, such as https://webhooks.example.com" })
    .transform((url) => new URL(url).origin)
    .optional()
    .describe(
      "The origin at which browsers reach Weave, used in portal links and for signing in. It defaults to `http://` and the request's host.",
    ),
  WEAVE_OIDC_ISSUER: oidcIssuer.optional().describe("The OpenID Connect provider that people sign in with."),
  WEAVE_OIDC_CLIENT_ID: z
    .string()
    .optional()
    .describe("The client id that Weave is registered under at that provider."),
  WEAVE_OIDC_CLIENT_SECRET: z.string().optional().describe("That client's secret."),
  WEAVE_OIDC_CLIENT_SECRET_FILE: secretFile,
  WEAVE_OIDC_SCOPES: oidcScopes
    .prefault("openid profile email offline_access")
    .describe("The scopes to ask for. Some providers send groups only for a scope such as `groups`."),
  WEAVE_OIDC_GROUPS_CLAIM: z.string().default("groups").describe("The claim that lists a person's groups."),
  WEAVE_OIDC_RECHECK_SECONDS: whole(1, 3_600, 300).describe(
    "How long Weave trusts a person's groups before it asks the provider again.",
  ),
  WEAVE_OIDC_SESSION_SECONDS: whole(1, 30 * 86_400, 43_200).describe(
    "How long a session lasts from sign-in.",
  ),
  WEAVE_METRICS_PORT: whole(0, 65_535, 9464).describe(
    "The port of `/metrics`, `/health/live` and `/health/ready`, in every process.",
  ),
  WEAVE_LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["debug", "info", "warn", "error", "silent"]))
    .default("info")
    .describe("`debug` adds a line for each request and each successful delivery."),
  WEAVE_SECRET_GRANTS: json
    .pipe(z.array(secretGrant))
    .prefault("[]")
    .describe(
      "The secret handles that reviewed connections may use, as a JSON array of `{scope, handle, provider, locator}`.",
    ),
  WEAVE_SECRET_ROOT: z
    .string()
    .optional()
    .describe("The folder in which the `file` provider finds the secrets of reviewed connections."),
  WEAVE_MASTER_KEY: masterKeys.describe(
    "The key that encrypts stored secrets: 32 bytes in base64. To rotate it, give several keys separated by commas. The first encrypts, and all of them decrypt.",
  ),
  WEAVE_MASTER_KEY_FILE: secretFile,
  WEAVE_HTTP_PRIVATE_NETWORKS: networks.describe(
    "The private networks that reviewed connections may reach, as a JSON array of CIDR blocks. Plain `http` is allowed only to these.",
  ),
  WEAVE_URL_PRIVATE_NETWORKS: networks.describe(
    "The private networks that subscriptions by URL may reach, as a JSON array of CIDR blocks. Plain `http` is allowed only to these. Customers choose those URLs, so list only what they may call.",
  ),
  WEAVE_EGRESS_PROXY: egressProxy
    .optional()
    .describe(
      "A proxy for every request to a receiver: `http://user:password@host:3128` or `socks5://host:1080`.",
    ),
  WEAVE_EGRESS_PROXY_FILE: secretFile,
  WEAVE_DNS_SERVERS: json
    .pipe(z.array(dnsServer))
    .prefault("[]")
    .describe(
      "JSON array of the DNS servers that resolve receivers' names, in place of those in `/etc/resolv.conf`.",
    ),
  WEAVE_MAX_ACTIVE_SUBSCRIPTIONS: whole(1, 1_000_000, 64).describe(
    "The most active subscriptions that one project may have.",
  ),
  WEAVE_RETENTION_DAYS: days
    .optional()
    .describe(
      "Dispatchers remove finished events that are older than this, with their deliveries and attempts. If it is not set, everything is kept.",
    ),
  WEAVE_DISPATCH_MAX_IN_FLIGHT: whole(1, 20_000, 1024).describe(
    "The most requests that one dispatcher has in flight at once.",
  ),
  WEAVE_DISPATCH_MAX_BYTES: whole(1, 2 ** 30, 32 * 2 ** 20).describe(
    "The most event data, in bytes, that one dispatcher has in flight at once.",
  ),
  WEAVE_DISPATCH_CANDIDATES: whole(1, 20_000, 1024).describe(
    "The most subscriptions that a dispatcher examines, and takes deliveries from, in one query.",
  ),
  WEAVE_DISPATCH_CLAIMS_PER_TURN: whole(1, 20_000, 16).describe(
    "How many deliveries a dispatcher takes from one subscription before it moves on to the next.",
  ),
  WEAVE_DISPATCH_POLL_MS: whole(10, 60_000, 1000).describe(
    "The longest that a dispatcher waits before it looks for due deliveries again.",
  ),
  WEAVE_DISPATCH_LEASE_MS: whole(100, 3_600_000, 30_000).describe(
    "How long a dispatcher may hold a delivery before another can take it over. It must be more than `WEAVE_DISPATCH_ATTEMPT_MS`.",
  ),
  WEAVE_DISPATCH_ATTEMPT_MS: whole(50, 3_600_000, 15_000).describe(
    "The time limit for one whole attempt. It must be at least `WEAVE_DISPATCH_CREDENTIAL_MS` plus `WEAVE_DISPATCH_HTTP_MS`.",
  ),
  WEAVE_DISPATCH_CREDENTIAL_MS: whole(10, 3_600_000, 5000).describe("The time limit for reading a secret."),
  WEAVE_DISPATCH_HTTP_MS: whole(10, 3_600_000, 5000).describe(
    "The time limit for a request, unless its subscription sets `timeout_seconds`.",
  ),
  WEAVE_DISPATCH_SHUTDOWN_GRACE_MS: whole(0, 3_600_000, 45_000).describe(
    "How long requests in flight have to finish after SIGTERM, before they are cancelled.",
  ),
});

type Variables = z.output<typeof settingsSchema>;

export interface Settings {
  databaseUrl: string;
  schedulerDatabaseUrl: string | undefined;
  schedulerEnabled: boolean;
  host: string;
  port: number;
  metricsPort: number;
  logLevel: Variables["WEAVE_LOG_LEVEL"];
  secretGrants: Variables["WEAVE_SECRET_GRANTS"];
  secretRoot: string | undefined;
  masterKeys: Buffer[];
  httpPrivateNetworks: string[];
  urlPrivateNetworks: string[];
  egressProxy: EgressProxy | undefined;
  dnsServers: string[];
  publicUrl: string | undefined;
  /** The path that an application has mounted the API under, with no final slash. A daemon's is empty. */
  basePath: string;
  oidc: OidcSettings | undefined;
  maxActiveSubscriptions: number;
  retentionDays: number | undefined;
  dispatch: {
    maxInFlight: number;
    maxBytes: number;
    candidates: number;
    claimsPerTurn: number;
    pollMs: number;
    leaseMs: number;
    attemptMs: number;
    credentialMs: number;
    httpMs: number;
    shutdownGraceMs: number;
  };
}

/** Throws a SettingError that names each bad variable, and never repeats a value. */
export function loadSettings(env: NodeJS.ProcessEnv): Settings {
  const given = Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
  for (const name of secretSettings) {
    const file = given[`${name}_FILE`];
    if (file && given[name]) throw new SettingError(`${name}_FILE: set either this or ${name}, not both`);
    if (file) given[name] = readSettingFile(`${name}_FILE`, file);
  }
  const parsed = settingsSchema.safeParse({
    WEAVE_DATABASE_URL: given.WEAVE_SCHEDULER_DATABASE_URL,
    ...given,
  });
  const faults = parsed.success
    ? disagreements(parsed.data)
    : parsed.error.issues.map(({ path, message }) => `${z.core.toDotPath(path)}: ${message}`);
  for (const name of Object.keys(given)) {
    if (/^WEAVE_(DISPATCH|OIDC)_/.test(name) && !(name in settingsSchema.shape))
      faults.push(`${name}: there is no such setting`);
  }
  if (!parsed.success || faults.length > 0) throw new SettingError(faults.join("\n"));

  const variables = parsed.data;
  return {
    databaseUrl: variables.WEAVE_DATABASE_URL,
    schedulerDatabaseUrl: variables.WEAVE_SCHEDULER_DATABASE_URL,
    schedulerEnabled: variables.WEAVE_SCHEDULER_ENABLED,
    host: variables.WEAVE_HOST,
    port: variables.WEAVE_PORT,
    metricsPort: variables.WEAVE_METRICS_PORT,
    logLevel: variables.WEAVE_LOG_LEVEL,
    secretGrants: variables.WEAVE_SECRET_GRANTS,
    secretRoot: variables.WEAVE_SECRET_ROOT,
    masterKeys: variables.WEAVE_MASTER_KEY,
    httpPrivateNetworks: variables.WEAVE_HTTP_PRIVATE_NETWORKS,
    publicUrl: variables.WEAVE_PUBLIC_URL,
    basePath: "",
    oidc: oidcOf(variables),
    urlPrivateNetworks: variables.WEAVE_URL_PRIVATE_NETWORKS,
    egressProxy: variables.WEAVE_EGRESS_PROXY,
    dnsServers: variables.WEAVE_DNS_SERVERS,
    maxActiveSubscriptions: variables.WEAVE_MAX_ACTIVE_SUBSCRIPTIONS,
    retentionDays: variables.WEAVE_RETENTION_DAYS,
    dispatch: {
      maxInFlight: variables.WEAVE_DISPATCH_MAX_IN_FLIGHT,
      maxBytes: variables.WEAVE_DISPATCH_MAX_BYTES,
      candidates: variables.WEAVE_DISPATCH_CANDIDATES,
      claimsPerTurn: variables.WEAVE_DISPATCH_CLAIMS_PER_TURN,
      pollMs: variables.WEAVE_DISPATCH_POLL_MS,
      leaseMs: variables.WEAVE_DISPATCH_LEASE_MS,
      attemptMs: variables.WEAVE_DISPATCH_ATTEMPT_MS,
      credentialMs: variables.WEAVE_DISPATCH_CREDENTIAL_MS,
      httpMs: variables.WEAVE_DISPATCH_HTTP_MS,
      shutdownGraceMs: variables.WEAVE_DISPATCH_SHUTDOWN_GRACE_MS,
    },
  };
}

function oidcOf(variables: Variables): OidcSettings | undefined {
  const { WEAVE_OIDC_ISSUER: issuer, WEAVE_PUBLIC_URL: publicUrl } = variables;
  const { WEAVE_OIDC_CLIENT_ID: clientId, WEAVE_OIDC_CLIENT_SECRET: clientSecret } = variables;
  if (!issuer || !publicUrl || !clientId || !clientSecret) return undefined;
  return {
    issuer,
    publicUrl,
    clientId,
    clientSecret,
    scopes: variables.WEAVE_OIDC_SCOPES,
    groupsClaim: variables.WEAVE_OIDC_GROUPS_CLAIM,
    recheckSeconds: variables.WEAVE_OIDC_RECHECK_SECONDS,
    sessionSeconds: variables.WEAVE_OIDC_SESSION_SECONDS,
  };
}

function oidcFaults(variables: Variables): string[] {
  const needed = ["WEAVE_OIDC_ISSUER", "WEAVE_OIDC_CLIENT_ID", "WEAVE_OIDC_CLIENT_SECRET"] as const;
  const given = needed.find((name) => variables[name]);
  if (!given) return [];
  const faults = [...needed, "WEAVE_PUBLIC_URL" as const, "WEAVE_MASTER_KEY" as const]
    .filter((name) => !variables[name]?.length)
    .map((name) => `${name}: is required for signing in, since ${given} is set`);
  if (variables.WEAVE_PUBLIC_URL && !isPrivateEnough(variables.WEAVE_PUBLIC_URL))
    faults.push("WEAVE_PUBLIC_URL: must be https for signing in, or sessions could be read on the way");
  return faults;
}

function readSettingFile(variable: string, file: string): string {
  let text: string;
  try {
    text = readFileSync(file, "utf8").trim();
  } catch (error) {
    // The path is not repeated: it may be the secret itself, put in the wrong variable.
    const { code } = error as NodeJS.ErrnoException;
    throw new SettingError(`${variable}: must be the path of a file that this user can read (${code})`);
  }
  if (!text) throw new SettingError(`${variable}: the file is empty`);
  return text;
}

function disagreements(variables: Variables): string[] {
  const { WEAVE_DISPATCH_LEASE_MS: lease, WEAVE_DISPATCH_ATTEMPT_MS: attempt } = variables;
  const parts = variables.WEAVE_DISPATCH_CREDENTIAL_MS + variables.WEAVE_DISPATCH_HTTP_MS;
  const readsFiles = variables.WEAVE_SECRET_GRANTS.some(({ provider }) => provider === "file");
  return [
    ...oidcFaults(variables),
    lease <= attempt &&
      `WEAVE_DISPATCH_LEASE_MS: ${lease} must be more than WEAVE_DISPATCH_ATTEMPT_MS, ${attempt}`,
    attempt < parts &&
      `WEAVE_DISPATCH_ATTEMPT_MS: ${attempt} must be at least WEAVE_DISPATCH_CREDENTIAL_MS plus WEAVE_DISPATCH_HTTP_MS, ${parts}`,
    readsFiles &&
      !variables.WEAVE_SECRET_ROOT &&
      "WEAVE_SECRET_ROOT: is required, since WEAVE_SECRET_GRANTS uses provider file",
  ].filter((fault) => fault !== false);
}
