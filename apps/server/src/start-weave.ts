import type { IncomingMessage, ServerResponse } from "node:http";
import { type EmbeddedApi, startEmbeddedApi } from "@weave-outbox/api";
import { startDispatcher } from "@weave-outbox/dispatcher";
import { createContext, namingOptions, type Starter, startServices } from "@weave-outbox/runtime";
import { createClient, type WeaveClient } from "@weave-outbox/sdk";
import { loggerFor } from "./logging.ts";
import { shareMetrics } from "./metrics.ts";
import type { WeaveOptions } from "./options.ts";
import { scopeNamed } from "./scope.ts";
import { settingsOf } from "./settings.ts";

export interface Weave {
  /** The SDK, acting as the application in its scope's tenant. Its calls never leave the process. */
  client: WeaveClient;
  /** Serves the API, the console and the portal under `basePath`. Any other request goes to `next`. */
  handler(request: IncomingMessage, response: ServerResponse, next?: () => void): void;
  /** Lets the work in hand finish, until `signal` aborts or the grace period ends, and closes everything. */
  stop(options?: { signal?: AbortSignal }): Promise<void>;
  /** Whether the database is responding and the dispatcher, if there is one, is at work. */
  ready(): Promise<boolean>;
  /** Resolves with the reason if Weave has had to stop by itself. It never rejects. */
  halted: Promise<Error>;
  /** The API's own address, if `port` was given. */
  url: string | undefined;
  /** The address of `/metrics`, if `metricsPort` was given. */
  metricsUrl: string | undefined;
}

/** Runs the API and the dispatcher in this process. */
export async function startWeave(options: WeaveOptions = {}): Promise<Weave> {
  try {
    return await start(options);
  } catch (error) {
    // The stack repeats the message, and is what Node prints.
    if (error instanceof Error)
      Object.assign(error, {
        stack: namingOptions(error.stack ?? ""),
        message: namingOptions(error.message),
      });
    throw error;
  }
}

async function start(options: WeaveOptions): Promise<Weave> {
  const { settings, hasBasePath } = settingsOf(options);
  const scope = scopeNamed(options.scope);
  const logger = loggerFor(settings.logLevel, options.logger);
  const context = createContext(settings, logger);

  let api!: EmbeddedApi;
  const starters: Starter[] = [
    async () => {
      api = await startEmbeddedApi(context, {
        tenant: scope.tenant,
        listens: isGiven(options.port),
        hasBasePath,
      });
      return api;
    },
  ];
  if (settings.schedulerEnabled) starters.push(startDispatcher);
  const services = await startServices(context, starters, { servesMetrics: isGiven(options.metricsPort) });

  const cancel = new AbortController();
  let unshareMetrics: (() => void) | undefined;
  let stopping: Promise<void> | undefined;
  function stop({ signal }: { signal?: AbortSignal } = {}): Promise<void> {
    const hurry = (): void => cancel.abort();
    if (signal?.aborted) hurry();
    signal?.addEventListener("abort", hurry);
    if (!stopping) {
      logger.info("stopping");
      unshareMetrics?.();
      stopping = services.stop(cancel.signal);
    }
    return stopping.finally(() => signal?.removeEventListener("abort", hurry));
  }

  try {
    if (options.scope !== undefined) await api.admitApplication();
    if (options.registry) unshareMetrics = shareMetrics(context, options.registry);
  } catch (error) {
    await stop();
    throw error;
  }

  const halted = new Promise<Error>((resolve) => {
    void services.halted.then(async (reason) => {
      if (!reason) return;
      logger.error({ err: reason }, "Weave cannot go on in this process; events wait in the database");
      await stop();
      resolve(reason);
    });
  });
  const host = settings.host.includes(":") ? `[${settings.host}]` : settings.host;
  return {
    client: createClient({ ...api.clientOptions, ...scope }),
    handler: api.handler,
    stop,
    ready: services.ready,
    halted,
    url: api.url && api.url + settings.basePath,
    metricsUrl: services.metricsPort ? `http://${host}:${services.metricsPort}/metrics` : undefined,
  };
}

function isGiven(port: number | undefined): boolean {
  return port !== undefined && port !== null;
}
