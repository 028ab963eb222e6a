// Installs the dependencies unless they already match the lock file, so that a fresh clone needs one command.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// npm writes its hidden lock file last, once an installation is complete.
if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  console.error("Installing dependencies...");
  execSync("npm ci --include=dev --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error", {
    stdio: "inherit",
  });
}
