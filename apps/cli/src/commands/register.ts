import { type Command, Option } from "commander";
import { addAuthCommands } from "../auth/commands.ts";
import { addSyncCommand } from "../catalogue/command.ts";
import { addImportCommand } from "../import/command.ts";
import { addTailCommand } from "../tail/command.ts";
import type { RemoteCommand } from "./definition.ts";
import { families } from "./families.ts";
import { addExamples, addPlatformFlags } from "./shared-flags.ts";

/** Commands whose work is more than one call, by family. */
const handWritten: Record<string, (family: Command) => void> = {
  auth: addAuthCommands,
  subscriptions: addImportCommand,
  "event-types": addSyncCommand,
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
