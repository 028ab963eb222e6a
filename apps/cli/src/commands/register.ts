import { type Command, Option } from "commander";
import { addAuthCommands } from "../auth/commands.ts";
import type { RemoteCommand } from "./definition.ts";
import { families } from "./families.ts";
import { addExamples, addPlatformFlags } from "./shared-flags.ts";

/** Commands whose work is more than one call, by family. */
const handWritten: Record<string, (family: Command) => void> = {
  auth: addAuthCommands,
  subscriptions: addImportCommand,
  deliveries: addTailCommand,
};

// Each action imports what it runs, so that help and other commands do not wait for it.
export function registerRemoteCommands(program: Command): void {
  for (const [heading, group] of Object.entries(families)) {
    for (const { name, summary, commands } of group) {
      const family = program.command(name).description(summary).helpGroup(heading);
      for (const definition of commands) addRemoteCommand(family, definition);
      handWritten[name]?.(family);
    }
  }
}

function addRemoteCommand(family: Command, definition: RemoteCommand): void {
  const command = family.command(definition.name).description(definition.summary);
  if (definition.id) command.argument(definition.id);
  for (const { usage, description } of definition.fields ?? []) {
    if (usage.startsWith("--")) command.addOption(new Option(usage, description));
    else command.argument(usage, description);
  }
  if (definition.columns) {
    command.option("--all", "follow the cursor through every page");
  } else if (definition.fields) {
    command.option(
      "--request <file>",
      "the request as a JSON file, or - for standard input; flags override it",
    );
  }
  if (definition.tenantWide) command.option("--all-projects", "across the whole tenant");
  if (definition.platform) command.option("--platform", "at platform level, above every tenant");
  addPlatformFlags(command);
  command.options.find((option) => option.name() === definition.mustName)?.makeOptionMandatory();
  addExamples(command, definition.examples);
  command.action(async () => {
    const { runRemoteCommand } = await import("../remote/run-command.ts");
    await runRemoteCommand(definition, command);
  });
}

const importHelp = `
Each line is a subscription by URL. Missing projects and environments are created:
  {"project":"cus_42","environment":"live","name":"orders","url":"https://…","event_types":["*"],"secret":"whsec_…"}
Lines succeed or fail alone, and importing a line again changes nothing.`;

function addImportCommand(family: Command): void {
  const command = family
    .command("import")
    .description("Import subscriptions and their secrets from JSON Lines")
    .argument("<file>", "the file, or - for standard input")
    .option("--dry-run", "check every line, and change nothing")
    .addHelpText("after", importHelp)
    .action(async (file: string) => {
      const { importSubscriptions } = await import("../remote/import-subscriptions.ts");
      await importSubscriptions(file, command.opts());
    });
  addPlatformFlags(command);
  addExamples(command, ["endpoints.jsonl --dry-run"]);
}

function addTailCommand(family: Command): void {
  const command = family
    .command("tail")
    .description("Follow deliveries as they are made and change, a line each")
    .option("--subscription <name>", "every revision with this name")
    .option("--event-type <type>", "one event type")
    .option("--all-projects", "across the whole tenant")
    .action(async () => {
      const { tailDeliveries } = await import("../remote/tail-deliveries.ts");
      await tailDeliveries(command.opts());
    });
  addPlatformFlags(command);
  addExamples(command, ["--subscription orders"]);
}
