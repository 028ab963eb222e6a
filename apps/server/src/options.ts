// An application compiles these types, so they name nothing that it may not have installed, such as pg's.
import type { SettingOptions } from "@weave-outbox/runtime/options";

/** The console, or a logger such as pino or winston. */
export type ApplicationLogger = Record<"debug" | "info" | "warn" | "error", (...parts: never[]) => unknown>;

/** A prom-client Registry, of whichever copy of prom-client the application has. */
export interface MetricsRegistry {
  registerMetric(metric: never): void;
  getSingleMetric(name: string): unknown;
  removeSingleMetric(name: string): void;
}

export interface WeaveOptions extends SettingOptions {
  /** The client's scope, as `tenant/project/environment`. The default is `default/default/default`. */
  scope?: string | undefined;
  /** The path that `handler` is mounted under, such as `/webhooks`. */
  basePath?: string | undefined;
  /** Without it, lines of JSON go to standard output. */
  logger?: ApplicationLogger | undefined;
  /** Weave's metrics are added to it, and removed by `stop()`. */
  registry?: MetricsRegistry | undefined;
}
