import { Keyring, MissingKeyError, type Service, type ServiceContext } from "@weave-outbox/runtime";
import { Database, masterKeysInUse, requireCurrentSchema } from "@weave-outbox/store";
import { Dispatcher } from "./dispatcher.ts";
import { startTracing } from "./tracing/start-tracing.ts";
import { withinOpenFiles } from "./transport/open-transport.ts";

export { NameResolver } from "./transport/name-resolver.ts";
export { openTransport } from "./transport/open-transport.ts";
export { Transport } from "./transport/transport.ts";

// One each for hints, the survey, claims, rechecks, settlement, timers and upkeep, and one to spare.
const poolSize = 8;

export async function startDispatcher(context: ServiceContext): Promise<Service> {
  const { settings, logger } = context;
  const keyring = new Keyring(settings.masterKeys);
  const db = new Database({
    url: settings.schedulerDatabaseUrl ?? settings.databaseUrl,
    role: "dispatcher",
    poolSize,
    onError: (error) => logger.warn({ err: error }, "an idle database connection broke"),
  });
  context.databaseMetrics.watch(db);
  try {
    await requireCurrentSchema(db);
    const missing = (await masterKeysInUse(db)).filter((id) => !keyring.keyIds.includes(id));
    if (missing.length > 0) {
      throw new MissingKeyError(
        `WEAVE_MASTER_KEY lacks key ${missing.join(" and ")}, which stored secrets still use. Add it after a comma; if it is lost, see \`weave keys --help\`.`,
      );
    }
  } catch (error) {
    await db.close();
    throw error;
  }
  return new Dispatcher(withinOpenFiles(context), db, keyring, await startTracing(logger));
}
