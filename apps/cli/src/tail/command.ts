import type { Command } from "commander";
import { addExamples, addPlatformFlags } from "../commands/shared-flags.ts";

export function addTailCommand(family: Command): void {
  const command = family
    .command("tail")
    .description("Print a line whenever a delivery is created or changes status")
    .option("--subscription <name>", "only deliveries to this subscription")
    .option("--event-type <type>", "only this event type")
    .option("--all-projects", "cover every project and environment in the tenant")
    .action(async () => {
      const { tailDeliveries } = await import("./tail-deliveries.ts");
      await tailDeliveries(command.opts());
    });
  addPlatformFlags(command);
  addExamples(command, ["--subscription orders"]);
}
