import { DnsClient } from "./dns-client.ts";
import { exhaustionIn, LocalFault } from "./failures.ts";
import { type NameFiles, type NameRules, parseNameRules, readNameFiles } from "./name-rules.ts";

/** One name's lookup, shared by all who want it while it runs. */
interface Lookup {
  addresses: Promise<string[]>;
  wantedBy: number;
  abandon: AbortController;
}

interface Configuration {
  files: NameFiles;
  rules: NameRules;
  dns: DnsClient;
}

const rereadAfterMs = 5_000;
const tryNextDomainAfter = new Set(["ENOTFOUND", "ENODATA", "ESERVFAIL", "EBADNAME"]);

/**
 * Finds addresses as the C library does, from the hosts file and then from DNS with the search domains.
 * getaddrinfo itself takes one of a few threads for each lookup, so names that hang would delay all others.
 */
export class NameResolver {
  readonly #servers: string[];
  readonly #readFiles: () => NameFiles;
  readonly #lookups = new Map<string, Lookup>();
  #current: Configuration | undefined;
  #readAt = -Infinity;

  /** Without `servers`, it asks those of the machine. */
  constructor(servers: string[], readFiles = readNameFiles) {
    this.#servers = servers;
    this.#readFiles = readFiles;
  }

  /** A lookup holds a socket, so it ends once all who wanted it have aborted. */
  resolve(hostname: string, signal: AbortSignal): Promise<string[]> {
    const running = this.#lookups.get(hostname);
    const lookup = running && running.wantedBy > 0 ? running : this.#start(hostname);
    lookup.wantedBy++;
    const giveUp = (): void => {
      if (--lookup.wantedBy === 0) lookup.abandon.abort();
    };
    signal.addEventListener("abort", giveUp);
    return lookup.addresses.finally(() => signal.removeEventListener("abort", giveUp));
  }

  #start(hostname: string): Lookup {
    const abandon = new AbortController();
    const addresses = this.#lookUp(hostname, abandon.signal).finally(() => {
      if (this.#lookups.get(hostname) === lookup) this.#lookups.delete(hostname);
    });
    const lookup: Lookup = { addresses, wantedBy: 0, abandon };
    this.#lookups.set(hostname, lookup);
    return lookup;
  }

  async #lookUp(hostname: string, signal: AbortSignal): Promise<string[]> {
    const { rules, dns } = this.#configuration();
    const name = hostname.toLowerCase().replace(/\.$/, "");
    const listed = rules.hosts.get(name);
    if (listed) return listed;
    if (name === "localhost" || name.endsWith(".localhost")) return ["127.0.0.1", "::1"];

    const searched = hostname.endsWith(".") ? [] : rules.search.map((domain) => `${name}.${domain}`);
    const candidates = name.split(".").length > rules.ndots ? [name, ...searched] : [...searched, name];
    let failure: NodeJS.ErrnoException | undefined;
    for (const candidate of candidates) {
      const { addresses, errors } = await dns.query(candidate, signal);
      if (addresses.length > 0) return addresses;
      failure = errors.find(({ code = "" }) => !tryNextDomainAfter.has(code)) ?? errors[0];
      // This is also how c-ares reports that it could not open a socket.
      if (failure?.code === "ECONNREFUSED") throw new LocalFault("no DNS server can be reached");
      if (!tryNextDomainAfter.has(failure?.code ?? "")) break;
    }
    throw failure;
  }

  #configuration(): Configuration {
    const current = this.#current;
    if (current && performance.now() - this.#readAt < rereadAfterMs) return current;
    let files: NameFiles;
    try {
      files = this.#readFiles();
    } catch (error) {
      if (current) return current;
      throw exhaustionIn(error as NodeJS.ErrnoException) ?? error;
    }
    this.#readAt = performance.now();
    if (current?.files.hosts === files.hosts && current.files.resolvConf === files.resolvConf) return current;
    this.#current = { files, rules: parseNameRules(files), dns: new DnsClient(this.#servers) };
    return this.#current;
  }
}
