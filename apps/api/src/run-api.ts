import {
  AddressPolicy,
  Batcher,
  Keyring,
  portError,
  type Service,
  type ServiceContext,
} from "@weave-outbox/runtime";
import { Database, requireCurrentSchema, watchSchema } from "@weave-outbox/store";
import type { FastifyInstance } from "fastify";
import { Counter } from "prom-client";
import type { Embedding, Services } from "./call.ts";
import { GroupCommit } from "./events/group-commit.ts";
import { handlers } from "./handlers.ts";
import { readinessOf } from "./http/readiness.ts";
import { createServer } from "./http/server.ts";

export interface RunningApi extends Service {
  db: Database;
  server: FastifyInstance;
  /** Where it listens, if it does. */
  url: string | undefined;
}

const closeWaitMs = 2_000;

/** The API of a daemon or, with `embedding`, of an application. */
export async function runApi(
  context: ServiceContext,
  { listens, embedding }: { listens: boolean; embedding?: Embedding },
): Promise<RunningApi> {
  const { settings, logger } = context;
  const db = new Database({
    url: settings.databaseUrl,
    role: "api",
    onError: (error) => logger.warn({ err: error }, "an idle database connection broke"),
  });
  context.databaseMetrics.watch(db);
  const ready = readinessOf(db);
  const server = createServer(context, { ...createServices(context, db), embedding }, handlers, ready);
  try {
    await requireCurrentSchema(db);
    await server.ready();
    return {
      db,
      server,
      url: listens ? await listen(context, server) : undefined,
      ready,
      halted: watchSchema(db),
      async stop(cancel) {
        cancel.addEventListener("abort", () => server.server.closeAllConnections());
        // A connection that was busy when closing began would otherwise be kept alive after its answer.
        const sweep = setInterval(() => server.server.closeIdleConnections(), 100);
        await server.close();
        clearInterval(sweep);
        // Every caller has been answered or cut off, so a statement that hangs is not worth waiting for.
        await db.pool.endWithin(closeWaitMs);
      },
    };
  } catch (error) {
    await db.close();
    throw error;
  }
}

async function listen({ settings, logger }: ServiceContext, server: FastifyInstance): Promise<string> {
  const url = await server.listen({ host: settings.host, port: settings.port }).catch((error) => {
    throw portError("WEAVE_PORT", settings.port, error);
  });
  logger.info({ url }, "the API is listening");
  return url;
}

function createServices({ settings, registry }: ServiceContext, db: Database): Services {
  const accepted = new Counter({
    name: "weave_events_accepted_total",
    help: "Application events committed through the API.",
    registers: [registry],
  });
  const wakeUps = new Batcher<string[] | undefined>((hints) =>
    db.notify(hints.every((hint) => hint !== undefined) ? hints.flat() : []),
  );
  return {
    db,
    settings,
    keyring: new Keyring(settings.masterKeys),
    urlPolicy: new AddressPolicy(settings.urlPrivateNetworks),
    groupCommit: new GroupCommit(db, ({ events, unsentHints }) => {
      accepted.inc(events.length);
      if (unsentHints.length > 0) wakeUps.add(unsentHints);
    }),
    wake: (hints) => wakeUps.add(hints),
  };
}
