import type { Command } from "commander";
import { toPort } from "../commands/shared-flags.ts";
import type { DevOptions } from "./run-dev.ts";

export function registerDevCommand(program: Command): void {
  program
    .command("dev")
    .helpGroup("Run the service:")
    .description("Try Weave on this machine, with its own database and a first event")
    .option("--port <number>", "the API's port (default: 8080, or a free one if that is taken)", toPort)
    .option("--data-dir <folder>", "where the database, key and token are kept", ".weave")
    .option("--database-url <url>", "use this database; WEAVE_DATABASE_URL is ignored")
    .action(async (options: DevOptions) => {
      const { runDev } = await import("./run-dev.ts");
      await runDev(options);
    });
}
