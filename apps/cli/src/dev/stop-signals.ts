import { type StopSignals, watchSignals } from "@weave-outbox/runtime";

const graceMs = 3_000;
const parentCheckMs = 200;

/**
 * One Ctrl-C can arrive twice, from the terminal and again from npm, so a second signal means nothing
 * here: sends get a short grace and are then cancelled.
 */
export function watchForStop(): StopSignals {
  const stop = new AbortController();
  const cancel = new AbortController();
  watchSignals().stop.addEventListener("abort", () => stop.abort());
  stop.signal.addEventListener("abort", () => setTimeout(() => cancel.abort(), graceMs).unref());

  // npx passes SIGTERM only to the shell that it started, which dies without passing it on.
  if (process.env.npm_command) {
    const parent = process.ppid;
    setInterval(() => process.ppid === parent || stop.abort(), parentCheckMs).unref();
  }
  return { stop: stop.signal, cancel: cancel.signal };
}
