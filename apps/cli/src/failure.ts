import { CommanderError } from "commander";

export const exitStatus = { refused: 1, usage: 2, fault: 3 } as const;

/** The command line, a file or a local setting is wrong. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

// By name, so that the packages that throw them load only when a command needs them.
const localErrors = new Set(["UsageError", "SettingError", "MigrationError", "MissingKeyError"]);

export function reportFailure(error: Error): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : exitStatus.usage;
    return;
  }
  console.error(`error: ${error.message}`);
  process.exitCode = localErrors.has(error.name) ? exitStatus.usage : exitStatus.fault;
}
