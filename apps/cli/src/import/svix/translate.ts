// What each of Svix's records becomes, and what of it has no place here.
import { nameSchema, scopeNameSchema } from "@weave-outbox/core";
import { privateKeyFault, publicKeyOf } from "@weave-outbox/core/wire";
import type { InputOf } from "@weave-outbox/sdk";
import type { HiddenValues } from "./hidden-values.ts";
import type { Application, Endpoint, EndpointSecrets, EventType } from "./svix-api.ts";

/** Svix sends the payload alone, and by default waits 30 seconds for a response. */
export const svixWire = { format: "standard", envelope: false, timeout_seconds: 30 } as const;

export const projectOf = ({ id, uid }: Application): string => scopeNameSchema.safeParse(uid).data ?? id;
export const subscriptionOf = ({ id, uid }: Endpoint): string => nameSchema.safeParse(uid).data ?? id;

/** Oldest first. */
function schemaVersions({ schemas }: EventType): string[] {
  return Object.keys(schemas ?? {}).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

/** An archived type is kept, as deprecated, since endpoints may still name it. */
export function translateEventType(type: EventType): InputOf<"saveEventTypes">["event_types"][number] {
  const { name, description, schemas, deprecated, archived } = type;
  const schema = schemas?.[schemaVersions(type).at(-1) ?? ""];
  return { name, description: description || null, schema, deprecated: deprecated || archived };
}

export function leftOfEventType(type: EventType): string[] {
  const earlier = schemaVersions(type).slice(0, -1);
  return [
    earlier.length > 0 && `its earlier schemas (${earlier.join(", ")})`,
    type.featureFlag &&
      `its feature flag ${type.featureFlag}, so customers see it unless a link's offer leaves it out`,
  ].filter((part) => typeof part === "string");
}

export function leftOfApplication(app: Application): string[] {
  const { name, uid, metadata, throttleRate = app.rateLimit } = app;
  const keys = Object.keys(metadata);
  return [
    uid && uid !== projectOf(app) && `its uid ${uid}, which cannot name a project`,
    name !== projectOf(app) && `its name, ${name}`,
    keys.length > 0 && `its metadata (${keys.join(", ")})`,
    throttleRate && `its limit of ${throttleRate} messages a second, since only a subscription has one`,
  ].filter((part) => typeof part === "string");
}

export function leftOfEndpoint(endpoint: Endpoint): string[] {
  const { uid } = endpoint;
  return uid && uid !== subscriptionOf(endpoint) ? [`its uid ${uid}, which cannot name a subscription`] : [];
}

/** An endpoint whose receiver would refuse our requests is not brought over at all. */
export function translateEndpoint(
  endpoint: Endpoint,
  { key, headers, sensitive }: EndpointSecrets,
  hidden: HiddenValues = {},
): { subscription: object } | { error: string } {
  const given = new Map(
    Object.entries(hidden.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
  );
  const hiddenHeaders = sensitive.toSorted().map((name) => [name, given.get(name.toLowerCase())] as const);
  const isEd25519 = key.startsWith("whpk_");
  const secret = isEd25519 ? (hidden.secret ?? "") : key;
  const missing = [
    ...hiddenHeaders.flatMap(([name, value]) =>
      value === undefined ? `the value of its ${name} header` : [],
    ),
    ...(isEd25519 && (privateKeyFault(secret) || publicKeyOf(secret) !== key)
      ? [`the private key of ${key}`]
      : []),
  ];
  if (missing.length > 0)
    return {
      error: `Svix does not return ${missing.join(" or ")}. Give it under ${endpoint.id} in --hidden-values.`,
    };

  const { url, description, metadata, disabled, channels } = endpoint;
  return {
    subscription: {
      ...svixWire,
      name: subscriptionOf(endpoint),
      url,
      description,
      metadata,
      event_types: (endpoint.eventTypes ?? endpoint.filterTypes)?.toSorted() ?? ["*"],
      filter: channels?.length ? { $tags: { $in: channels.toSorted() } } : undefined,
      rate_limit_per_second: (endpoint.throttleRate ?? endpoint.rateLimit) || undefined,
      signing: isEd25519 ? "ed25519" : "hmac",
      secret,
      headers: { ...headers, ...Object.fromEntries(hiddenHeaders.filter(([, value]) => value !== null)) },
      enabled: !disabled,
    },
  };
}
