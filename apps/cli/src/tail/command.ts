import type { Command } from "commander";
import { addExamples, addPlatformFlags } from "../commands/shared-flags.ts";

export function addTailCommand(family: Command): void {
  const command = family
    .command("tail")
    .description("Follow deliveries as they are made and change, a line each")
    .option("--subscription <name>", "every revision with this name")
    .option("--event-type <type>", "one event type")
    .option("--all-projects", "across the whole tenant")
    .action(async () => {
      const { tailDeliveries } = await import("./tail-deliveries.ts");
      await tailDeliveries(command.opts());
    });
  addPlatformFlags(command);
  addExamples(command, ["--subscription orders"]);
}
