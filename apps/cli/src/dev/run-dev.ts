import { writeFile } from "node:fs/promises";
import path from "node:path";
import { signedInUrl, startApi } from "@weave-outbox/api";
import { startDispatcher } from "@weave-outbox/dispatcher";
import { createContext, runServices, type Settings, type StopSignals } from "@weave-outbox/runtime";
import { createClient } from "@weave-outbox/sdk";
import { bootstrap, migrate } from "@weave-outbox/store";
import { saveProfile } from "../profiles.ts";
import { claimDataDir, keptMasterKey } from "./data-dir.ts";
import { openDatabase, urlFileIn } from "./database.ts";
import { deliverFirstEvent } from "./first-event.ts";
import { nextSteps } from "./next-steps.ts";
import { choosePorts, devSettings } from "./settings.ts";
import { watchForStop } from "./stop-signals.ts";

export interface DevOptions {
  port?: number;
  dataDir: string;
  databaseUrl?: string;
}

const scope = { tenant: "default", project: "default", environment: "default" };

export async function runDev(options: DevOptions): Promise<void> {
  const signals = watchForStop();
  const dataDir = await claimDataDir(options.dataDir);
  const ports = await choosePorts(options.port);
  const masterKey = await keptMasterKey(dataDir);
  const database = await openDatabase(dataDir, options.databaseUrl);
  try {
    const settings = devSettings(database.url, masterKey, ports);
    console.log(`Database  ${database.description}`);
    if (!options.databaseUrl) {
      // Not printed, since it holds a password.
      const urlFile = urlFileIn(dataDir);
      await writeFile(urlFile, `${database.url}\n`, { mode: 0o600 });
      console.log(`          with its URL in ${urlFile}`);
    }
    await migrate(database.url);
    await serve(settings, dataDir, signals);
  } finally {
    await database.stop();
  }
  console.log("Stopped. The data is kept for the next start.");
}

async function serve(settings: Settings, dataDir: string, signals: StopSignals): Promise<void> {
  const { token } = await bootstrap(settings.databaseUrl, scope);
  const baseUrl = `http://${settings.host}:${settings.port}`;
  const tokenFile = path.join(dataDir, "token");
  const context = createContext(settings);

  await runServices(context, [startApi, startDispatcher], signals, async () => {
    await writeFile(tokenFile, `${token}\n`, { mode: 0o600 });
    const isDefault = saveProfile({ name: "dev", baseUrl, token, ...scope }, { makeDefault: "if-none" });
    console.log(`API       ${baseUrl}, with the token in ${tokenFile}`);
    console.log(`Console   ${signedInUrl(baseUrl, Object.values(scope), token)}`);
    console.log(`Metrics   http://${settings.host}:${settings.metricsPort}/metrics\n`);

    // Kept data can hold the event back, as when dispatch is paused. Mending that needs the API.
    const report = await deliverFirstEvent(createClient({ baseUrl, token, ...scope }), signals.stop).catch(
      (error: Error) => `The first event was not delivered: ${error.message}`,
    );
    if (!signals.stop.aborted) console.log(`${report}\n\n${nextSteps(isDefault)}`);
  });
  // Connections that are still closing would report the database's own shutdown as a fault.
  context.logger.level = "silent";
}
