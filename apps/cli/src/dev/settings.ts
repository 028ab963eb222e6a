import { freePort, freePortPreferring } from "@weave-outbox/local-postgres";
import { loadSettings, type Settings, settingsSchema } from "@weave-outbox/runtime";
import { UsageError } from "../failure.ts";

export interface Ports {
  WEAVE_PORT: string;
  WEAVE_METRICS_PORT: string;
}

const loopback = JSON.stringify(["127.0.0.0/8", "::1/128"]);

/** The caller's settings, less those that could reach another database or open this one to a network. */
export function devSettings(databaseUrl: string, masterKey: string, ports: Ports): Settings {
  return loadSettings({
    ...process.env,
    ...ports,
    WEAVE_LOG_LEVEL: process.env.WEAVE_LOG_LEVEL || "warn",
    WEAVE_DATABASE_URL: databaseUrl,
    WEAVE_DATABASE_URL_FILE: undefined,
    WEAVE_SCHEDULER_DATABASE_URL: undefined,
    WEAVE_SCHEDULER_DATABASE_URL_FILE: undefined,
    WEAVE_SCHEDULER_ENABLED: undefined,
    WEAVE_HOST: "127.0.0.1",
    // The folder's own key writes. The caller's may be needed to read a database named by --database-url.
    WEAVE_MASTER_KEY: [masterKey, process.env.WEAVE_MASTER_KEY].join(),
    WEAVE_MASTER_KEY_FILE: undefined,
    WEAVE_HTTP_PRIVATE_NETWORKS: loopback,
    WEAVE_URL_PRIVATE_NETWORKS: loopback,
  });
}

/** A port that was asked for is used or refused. A default one gives way to any that is free. */
export async function choosePorts(apiPort: number | undefined): Promise<Ports> {
  return {
    WEAVE_PORT: apiPort === undefined ? await portFromSetting("WEAVE_PORT") : await portFromFlag(apiPort),
    WEAVE_METRICS_PORT: await portFromSetting("WEAVE_METRICS_PORT"),
  };
}

function portFromFlag(port: number): Promise<string> {
  return freePort(port).then(String, ({ code }: NodeJS.ErrnoException) => {
    throw new UsageError(`--port: cannot listen on port ${port} (${code}). Choose another.`);
  });
}

async function portFromSetting(name: keyof Ports): Promise<string> {
  const given = process.env[name]?.trim();
  if (given === "0") return String(await freePort());
  return given || String(await freePortPreferring(settingsSchema.shape[name].parse(undefined)));
}
