import type { Command } from "commander";
import { addExamples, addPlatformFlags } from "../commands/shared-flags.ts";

const importHelp = `
Each line is a subscription by URL. Missing projects and environments are created:
  {"project":"cus_42","environment":"live","name":"orders","url":"https://…","event_types":["*"],"secret":"whsec_…"}
Lines succeed or fail alone. A line that would undo an edit, a rotation, a disabling or a deletion
is left unapplied and reported.`;

export function addImportCommand(family: Command): void {
  const command = family
    .command("import")
    .description("Import subscriptions and their secrets from JSON Lines")
    .argument("<file>", "the file, or - for standard input")
    .option("--portal", 'let customers manage them through portal links, unless a line has "portal": false')
    .option("--overwrite", "apply such lines too")
    .option("--dry-run", "check every line, and change nothing")
    .addHelpText("after", importHelp)
    .action(async (file: string) => {
      const { importSubscriptions } = await import("./import-subscriptions.ts");
      await importSubscriptions(file, command.opts());
    });
  addPlatformFlags(command);
  addExamples(command, ["endpoints.jsonl --dry-run"]);
}
