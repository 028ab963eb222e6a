import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { collectDefaultMetrics, Registry } from "prom-client";
import { DatabaseMetrics } from "./database-metrics.ts";
import { createLogger, type Logger } from "./logger.ts";
import { SettingError, type Settings } from "./settings.ts";

export interface ServiceContext {
  settings: Settings;
  logger: Logger;
  registry: Registry;
  databaseMetrics: DatabaseMetrics;
}

export interface Service {
  ready(): Promise<boolean>;
  /** Resolves with an error if the service cannot go on, which stops the others too. */
  halted: Promise<Error | undefined>;
  /** Finishes the work in hand, or abandons it once `cancel` aborts. */
  stop(cancel: AbortSignal): Promise<void>;
}

export function createContext(settings: Settings, logger = createLogger(settings.logLevel)): ServiceContext {
  const registry = new Registry();
  return {
    settings,
    logger,
    registry,
    databaseMetrics: new DatabaseMetrics(registry),
  };
}

export interface StopSignals {
  /** Aborts on the first SIGTERM or SIGINT. */
  stop: AbortSignal;
  /** Aborts on the second. */
  cancel: AbortSignal;
}

export function watchSignals(): StopSignals {
  const stop = new AbortController();
  const cancel = new AbortController();
  for (const name of ["SIGTERM", "SIGINT", "SIGHUP"]) {
    process.on(name, () => (stop.signal.aborted ? cancel : stop).abort());
  }
  return { stop: stop.signal, cancel: cancel.signal };
}

export type Starter = (context: ServiceContext) => Promise<Service>;

/**
 * Starts services as one, for a daemon and for an application alike. If one cannot start, the others are
 * stopped. With `servesMetrics` it opens the metrics port first.
 */
export async function startServices(
  context: ServiceContext,
  starters: Starter[],
  { servesMetrics }: { servesMetrics: boolean },
): Promise<Service & { metricsPort: number | undefined }> {
  const services: Service[] = [];
  let isStopping = false;
  const ready = async (): Promise<boolean> =>
    !isStopping &&
    services.length === starters.length &&
    (await Promise.all(services.map((service) => service.ready()))).every(Boolean);
  const server = servesMetrics ? await serveOperations(context, ready) : undefined;
  const metricsPort = (server?.address() as AddressInfo | undefined)?.port;
  async function stop(cancel: AbortSignal): Promise<void> {
    isStopping = true;
    await Promise.all(services.map((service) => service.stop(cancel)));
    server?.close();
  }
  try {
    for (const start of starters) services.push(await start(context));
  } catch (error) {
    await stop(new AbortController().signal);
    throw error;
  }
  context.logger.info({ metrics_port: metricsPort }, "started");
  return { ready, stop, metricsPort, halted: Promise.race(services.map(({ halted }) => halted)) };
}

/** A daemon's life: starts the services, calls `whenStarted`, and returns once a signal has stopped them. */
export async function runServices(
  context: ServiceContext,
  starters: Starter[],
  { stop, cancel }: StopSignals,
  whenStarted?: () => Promise<void>,
): Promise<void> {
  collectDefaultMetrics({ register: context.registry, prefix: "weave_" });
  const running = await startServices(context, starters, { servesMetrics: true });
  try {
    await whenStarted?.();
    const reason = await Promise.race([stop.aborted ? undefined : once(stop, "abort"), running.halted]);
    if (reason instanceof Error) throw reason;
    context.logger.info("stopping");
  } finally {
    await running.stop(cancel);
  }
}

export function portError(variable: string, port: number, error: unknown): SettingError {
  const { code } = error as NodeJS.ErrnoException;
  return new SettingError(
    `${variable}: cannot listen on port ${port} of WEAVE_HOST (${code}). Give each process a free port.`,
  );
}

async function serveOperations(
  { settings, registry }: ServiceContext,
  isReady: () => Promise<boolean>,
): Promise<Server> {
  const server = createServer(async ({ url = "" }, response) => {
    const [path] = url.split("?");
    if (path === "/metrics") {
      response.writeHead(200, { "content-type": registry.contentType }).end(await registry.metrics());
    } else if (path === "/health/live" || path === "/health/ready") {
      const ok = path === "/health/live" || (await isReady());
      response.writeHead(ok ? 200 : 503, { "content-type": "application/json" });
      response.end(JSON.stringify({ status: ok ? "ok" : "unavailable" }));
    } else {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(settings.metricsPort, settings.host), "listening").catch((error) => {
    throw portError("WEAVE_METRICS_PORT", settings.metricsPort, error);
  });
  return server;
}
