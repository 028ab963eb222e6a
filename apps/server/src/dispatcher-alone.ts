import { startDispatcher } from "@weave-outbox/dispatcher";
import { createContext, type Service, type Settings } from "@weave-outbox/runtime";
import { loggerFor } from "./logging.ts";
import type { WeaveOptions } from "./options.ts";
import { settingsOf } from "./settings.ts";

/** The dispatcher of `startWeave` without the API, which takes far longer to start. For weave-outbox/testing. */
export async function startDispatcherAlone(
  options: WeaveOptions,
): Promise<{ dispatcher: Service; settings: Settings }> {
  const { settings } = settingsOf(options);
  const context = createContext(settings, loggerFor(settings.logLevel, options.logger));
  return { dispatcher: await startDispatcher(context), settings };
}
