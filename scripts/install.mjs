// Installs the dependencies unless they already match the lock file, so that a fresh clone needs one command.
// More than half of them serve only the tests, and wait for --with-tests.
import { execSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// npm writes its hidden lock file last, once an installation is complete.
const stale = changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json");
const hasTests = existsSync("node_modules/@weave-outbox/test");
const wantsTests = hasTests || process.argv.includes("--with-tests");

if (stale || wantsTests !== hasTests) {
  const workspaces = wantsTests ? "" : "--workspace apps --workspace packages --include-workspace-root";
  const quietly = "--no-audit --no-fund --no-update-notifier --loglevel=error";
  console.error("Installing dependencies...");
  execSync(`npm install --no-save --include=dev --ignore-scripts --prefer-offline ${quietly} ${workspaces}`, {
    stdio: "inherit",
  });
}
