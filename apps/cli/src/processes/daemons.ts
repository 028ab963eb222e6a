import { createContext, loadSettings, runServices, watchSignals } from "@weave-outbox/runtime";

export async function runDaemon(kind: "api" | "dispatcher" | "serve"): Promise<void> {
  const settings = loadSettings(process.env);
  const signals = watchSignals();
  const starters = [];
  if (kind !== "dispatcher") starters.push((await import("@weave-outbox/api")).startApi);
  if (kind === "dispatcher" || (kind === "serve" && settings.schedulerEnabled)) {
    starters.push((await import("@weave-outbox/dispatcher")).startDispatcher);
  }
  await runServices(createContext(settings), starters, signals);
  // A secret provider or a silenced connection that never returns must not keep the process alive.
  setTimeout(() => process.exit(), 500).unref();
}
