export { type MigrateOptions, migrate } from "./migrate.ts";
export type { ApplicationLogger, MetricsRegistry, WeaveOptions } from "./options.ts";
export { startWeave, type Weave } from "./start-weave.ts";
