import { Resolver } from "node:dns/promises";
import { setTimeout as sleep } from "node:timers/promises";

export interface DnsAnswer {
  /** IPv4 first. */
  addresses: string[];
  errors: NodeJS.ErrnoException[];
}

// The wait doubles with each try. A request that ends sooner cancels its query.
const patience = { timeout: 2_000, tries: 3 };
const otherFamilyGraceMs = 1_000;

/**
 * Asks DNS servers through c-ares, which needs no threads. Each query has a channel to itself, because a
 * channel judges its servers by all of its queries: quick names would cut the wait for a slow one to 250 ms,
 * and names that hang would mark the servers as failing.
 */
export class DnsClient {
  readonly #servers: string[];
  // Reused, since the garbage collector does not see how much memory a channel holds.
  readonly #unused: Resolver[] = [];

  /** Without `servers`, it asks those that the machine names now. */
  constructor(servers: string[]) {
    this.#servers = servers.length > 0 ? servers : new Resolver().getServers();
  }

  async query(name: string, signal: AbortSignal): Promise<DnsAnswer> {
    signal.throwIfAborted();
    const channel = this.#unused.pop() ?? new Resolver(patience);
    // Removing the servers makes it forget what it thought of them.
    channel.setServers([]);
    channel.setServers(this.#servers);
    const cancel = (): void => channel.cancel();
    signal.addEventListener("abort", cancel);

    const found: string[][] = [[], []];
    const errors: NodeJS.ErrnoException[] = [];
    const queries = [channel.resolve4(name), channel.resolve6(name)].map(async (query, family) => {
      found[family] = await query;
    });
    const bothEnded = Promise.all(queries.map((query) => query.catch((error) => errors.push(error))));
    // Some name servers never answer for one family, so the other does not wait long for it.
    const graceOver = Promise.any(queries).then(
      () => sleep(otherFamilyGraceMs, undefined, { ref: false }),
      () => {},
    );
    await Promise.race([bothEnded, graceOver]);
    cancel();
    await bothEnded;
    signal.removeEventListener("abort", cancel);
    this.#unused.push(channel);
    return { addresses: found.flat(), errors };
  }
}
