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
  /** Resolves with an error if the service cannot go on, which stops the process. */
  halted: Promise<Error | undefined>;
  /** Finishes the work in hand, or abandons it once `cancel` aborts. */
  stop(cancel: AbortSignal): Promise<void>;
}

export function createContext(settings: Settings): ServiceContext {
  const registry = new Registry();
  return {
    settings,
    logger: createLogger(settings.logLevel),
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

/** Starts the services and the metrics port, calls `whenStarted`, and returns once a signal has stopped them. */
export async function runServices(
  context: ServiceContext,
  starters: ((context: ServiceContext) => Promise<Service>)[],
  { stop, cancel }: StopSignals,
  whenStarted?: () => Promise<void>,
): Promise<void> {
  const services: Service[] = [];
  const isReady = async (): Promise<boolean> =>
    !stop.aborted &&
    services.length === starters.length &&
    (await Promise.all(services.map((service) => service.ready()))).every(Boolean);
  const server = await serveOperations(context, isReady);
  try {
    for (const start of starters) services.push(await start(context));
    context.logger.info({ metrics_port: (server.address() as AddressInfo).port }, "started");
    await whenStarted?.();
    const stopped = stop.aborted ? undefined : once(stop, "abort");
    const reason = await Promise.race([stopped, ...services.map(({ halted }) => halted)]);
    if (reason instanceof Error) throw reason;
    context.logger.info("stopping");
  } finally {
    await Promise.all(services.map((service) => service.stop(cancel)));
    server.close();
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
  collectDefaultMetrics({ register: registry, prefix: "weave_" });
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
