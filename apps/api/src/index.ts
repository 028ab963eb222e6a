import type { Service, ServiceContext } from "@weave-outbox/runtime";
import { runApi } from "./run-api.ts";

export { signedInUrl } from "./console/signed-in-url.ts";
export { type EmbeddedApi, startEmbeddedApi } from "./embedded/start-embedded-api.ts";
export { Provider, reasonOf } from "./sign-in/provider.ts";

export function startApi(context: ServiceContext): Promise<Service> {
  return runApi(context, { listens: true });
}
