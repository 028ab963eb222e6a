import { type ServiceContext, SettingError } from "@weave-outbox/runtime";
import type { MetricsRegistry } from "./options.ts";

/** Adds all of Weave's metrics to the application's registry, or none. Returns what removes them. */
export function shareMetrics({ registry: own }: ServiceContext, registry: MetricsRegistry): () => void {
  const metrics = own.getMetricsAsArray();
  // An OpenMetrics registry renames the counters that it is given.
  const names = metrics.map(({ name }) => name);
  const taken = names.find((name) => registry.getSingleMetric(name));
  if (taken)
    throw new SettingError(`registry: has ${taken} already. Give each running Weave a registry of its own.`);
  for (const metric of metrics) registry.registerMetric(metric as never);
  return () => {
    for (const name of names) registry.removeSingleMetric(name);
  };
}
