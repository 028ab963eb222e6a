import type { Command } from "commander";
import { addExamples, addPlatformFlags } from "../commands/shared-flags.ts";

const importHelp = `
Each line is a subscription by URL. Missing projects and environments are created:
  {"project":"cus_42","environment":"live","name":"orders","url":"https://…","event_types":["*"],"secret":"whsec_…"}
Each line succeeds or fails by itself. If a subscription has been edited, disabled or deleted since
it was imported, or its secret has been rotated, its line is reported and not applied.`;

export function addImportCommand(family: Command): void {
  const command = family
    .command("import")
    .description("Import subscriptions and their secrets from JSON Lines")
    .argument("<file>", "the file, or - for standard input")
    .option("--portal", 'let customers manage them through portal links, unless a line has "portal": false')
    .option("--overwrite", "apply every line, even if that undoes later changes")
    .option("--dry-run", "check every line, and change nothing")
    .addHelpText("after", importHelp)
    .action(async (file: string) => {
      const { importSubscriptions } = await import("./import-subscriptions.ts");
      await importSubscriptions(file, command.opts());
    });
  addPlatformFlags(command);
  addExamples(command, ["endpoints.jsonl --dry-run"]);
}
