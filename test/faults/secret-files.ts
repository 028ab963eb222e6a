import { execFileSync } from "node:child_process";
import { constants, linkSync, renameSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import path from "node:path";
import { eventually } from "../harness/index.ts";

/** A secret of provider `file` that can hang: a named pipe takes its place, and reading that blocks. */
export function secretFile(root, name, value) {
  const [file, pipe, draft] = ["", ".pipe", ".draft"].map((suffix) => path.join(root, name + suffix));
  const openPipe = () => open(pipe, constants.O_WRONLY | constants.O_NONBLOCK);
  function restore() {
    writeFileSync(draft, value);
    renameSync(draft, file);
  }
  execFileSync("mkfifo", [pipe]);
  restore();

  /** Hangs the provider, calls `provoke`, then calls `meanwhile` once a dispatcher is waiting for it. */
  return async function whileHanging({ provoke = async () => {}, meanwhile }) {
    linkSync(pipe, draft);
    renameSync(draft, file);
    await provoke();
    // Other faults may keep every dispatcher away.
    const writer = await eventually(openPipe, { timeoutMs: 5_000 }).catch(() => null);
    await meanwhile();
    restore();
    const answering = writer ?? (await openPipe().catch(() => null));
    await answering?.write(value).catch(() => {});
    await answering?.close();
  };
}
