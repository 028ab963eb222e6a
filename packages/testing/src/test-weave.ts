import type { EmittedEvent } from "@weave-outbox/emit/emitted";
import type { Weave, WeaveOptions } from "@weave-outbox/server";
import { committedDuring } from "./committed.ts";
import type { DeliverOptions } from "./deliver-due.ts";

export interface TestWeave extends Weave {
  /** Runs `action`, and returns the events that were emitted and committed in the tenant meanwhile, oldest first. */
  committedDuring<Data = unknown>(action: () => unknown): Promise<EmittedEvent<Data>[]>;
  /** Sends every delivery that is due, and returns once the results are recorded. It waits for no retry. */
  deliverDue(options?: DeliverOptions): Promise<void>;
}

/** Like `startWeave`, but it sends only during `deliverDue`, and it may send to this machine. */
export async function startTestWeave(given: WeaveOptions): Promise<TestWeave> {
  // Loaded here, so that a test that only asserts does not wait for the server's code.
  // One after the other, since jest cannot load the same module for two imports at once.
  const { startWeave } = await import("@weave-outbox/server");
  const { deliverDue } = await import("./deliver-due.ts");
  const options: WeaveOptions = {
    ...given,
    logLevel: given.logLevel ?? "error",
    urlPrivateNetworks: given.urlPrivateNetworks ?? ["127.0.0.0/8", "::1/128"],
  };
  const weave = await startWeave({ ...options, schedulerEnabled: false });
  const [tenant = "default"] = options.scope?.split("/") ?? [];
  const stopping = new AbortController();
  let delivering: Promise<unknown> = Promise.resolve();

  return {
    ...weave,
    committedDuring: (action) => committedDuring(weave.client, tenant, action),
    deliverDue(limits = {}) {
      const delivered = delivering.then(() => deliverDue(options, limits, stopping.signal));
      delivering = delivered.catch(() => {});
      return delivered;
    },
    async stop(how) {
      stopping.abort(new Error("Weave was stopped before deliverDue finished. Await deliverDue first."));
      await Promise.all([delivering, weave.stop(how)]);
    },
  };
}
