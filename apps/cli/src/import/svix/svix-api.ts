// The part of Svix's API that an import reads. Nothing here changes the Svix server.
import { setTimeout as sleep } from "node:timers/promises";
import { parseRetryAfterMs } from "@weave-outbox/core";
import { z } from "zod";
import { UsageError } from "../../failure.ts";
import { httpFetch } from "../../remote/http-fetch.ts";

const pageSize = 250;
const timeoutMs = 30_000;
const retryDelaysMs = [250, 1_000, 4_000];

const names = z.array(z.string()).nullish();
const shared = {
  id: z.string(),
  uid: z.string().nullish(),
  metadata: z.record(z.string(), z.string()).default({}),
  throttleRate: z.number().nullish(),
  /** The earlier name of throttleRate. */
  rateLimit: z.number().nullish(),
};
const application = z.object({ ...shared, name: z.string() });
const endpoint = z.object({
  ...shared,
  url: z.string(),
  description: z.string().default(""),
  disabled: z.boolean().default(false),
  eventTypes: names,
  /** The earlier name of eventTypes. */
  filterTypes: names,
  channels: names,
});
const endpointHeaders = z.object({
  headers: z.record(z.string(), z.string()),
  sensitive: z.array(z.string()),
});
const endpointSecret = z.object({ key: z.string() });
const eventType = z.object({
  name: z.string(),
  description: z.string(),
  archived: z.boolean().default(false),
  deprecated: z.boolean().default(false),
  /** By version. */
  schemas: z.record(z.string(), z.record(z.string(), z.unknown())).nullish(),
  featureFlag: z.string().nullish(),
});

export type Application = z.output<typeof application>;
export type Endpoint = z.output<typeof endpoint>;
export type EndpointSecrets = z.output<typeof endpointHeaders> & z.output<typeof endpointSecret>;
export type EventType = z.output<typeof eventType>;

export class SvixError extends Error {
  override readonly name = "SvixError";
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

export class SvixApi {
  readonly #baseUrl: string;
  readonly #token: string;

  constructor(url: string, token: string) {
    const parsed = URL.canParse(url) ? new URL(url) : undefined;
    if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.password)
      throw new UsageError(
        "Give the Svix server's http or https address, with no user name or password in it.",
      );
    this.#baseUrl = `${parsed.origin}${parsed.pathname.replace(/(\/api\/v1)?\/*$/, "")}/api/v1`;
    this.#token = token;
  }

  applications(): Promise<Application[]> {
    return this.#list("/app", application);
  }

  eventTypes(): Promise<EventType[]> {
    return this.#list("/event-type", eventType, { include_archived: "true", with_content: "true" });
  }

  endpoints(app: Application): Promise<Endpoint[]> {
    return this.#list(`/app/${encodeURIComponent(app.id)}/endpoint`, endpoint);
  }

  async secrets(app: Application, { id }: Endpoint): Promise<EndpointSecrets> {
    const path = `/app/${encodeURIComponent(app.id)}/endpoint/${encodeURIComponent(id)}`;
    return {
      ...(await this.#get(`${path}/secret`, endpointSecret)),
      ...(await this.#get(`${path}/headers`, endpointHeaders)),
    };
  }

  async #list<Item>(
    path: string,
    item: z.ZodType<Item>,
    filters: Record<string, string> = {},
  ): Promise<Item[]> {
    const page = z.object({ data: z.array(item), iterator: z.string().nullish(), done: z.boolean() });
    const query = new URLSearchParams({ ...filters, limit: `${pageSize}` });
    const items: Item[] = [];
    for (;;) {
      const { data, iterator, done } = await this.#get(`${path}?${query}`, page);
      items.push(...data);
      if (done) return items;
      if (!iterator || iterator === query.get("iterator"))
        throw new SvixError(
          `Svix's list at ${path} has more pages, but returned no iterator for the next one.`,
        );
      query.set("iterator", iterator);
    }
  }

  // A body may hold a secret, so no error quotes one.
  async #get<Value>(path: string, schema: z.ZodType<Value>): Promise<Value> {
    const url = this.#baseUrl + path;
    const { status, text } = await this.#requestPatiently(url);
    if (status === 401 || status === 403)
      throw new UsageError(
        `Svix refused the token (${status}). Set SVIX_AUTH_TOKEN to an organization's token.`,
      );
    if (status !== 200) throw new SvixError(`Svix returned ${status} for ${url}.`, status);
    try {
      return schema.parse(JSON.parse(text));
    } catch {
      throw new SvixError(`The response from ${url} is not that of Svix's API. Check the address.`);
    }
  }

  async #requestPatiently(url: string): Promise<{ status: number; text: string }> {
    const headers = { authorization: `Bearer ${this.#token}`, accept: "application/json" };
    for (let failures = 0; ; failures++) {
      let waitMs = retryDelaysMs[failures];
      try {
        const response = await httpFetch(url, {
          method: "GET",
          body: undefined,
          redirect: "manual",
          headers,
          signal: AbortSignal.timeout(timeoutMs),
        });
        const { status } = response;
        const text = await response.text();
        if (waitMs === undefined || (status !== 429 && status < 500)) return { status, text };
        const askedMs = parseRetryAfterMs(response.headers.get("retry-after") ?? "", Date.now());
        waitMs = Math.max(waitMs, Math.min(askedMs, timeoutMs));
      } catch (error) {
        if (waitMs === undefined) throw new SvixError(`Could not read ${url}: ${(error as Error).message}.`);
      }
      await sleep(waitMs);
    }
  }
}
