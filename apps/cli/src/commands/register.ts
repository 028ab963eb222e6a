import { type Command, Option } from "commander";
import { addAuthCommands } from "../auth/commands.ts";
import { addSyncCommand } from "../catalogue/command.ts";
import { UsageError } from "../failure.ts";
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
    command.option("--all", "fetch every page, not just the first");
  } else if (definition.fields) {
    command.option(
      "--request <file>",
      "the request as a JSON file, or - for standard input; flags override it",
    );
  }
  if (definition.tenantWide)
    command.option("--all-projects", "cover every project and environment in the tenant");
  if (definition.platform) command.option("--platform", "act on the whole installation, not on one tenant");
  addPlatformFlags(command);
  command.options.find((option) => option.name() === definition.mustName)?.makeOptionMandatory();
  addExamples(command, definition.examples);
  command.configureOutput({
    outputError(text, write) {
      const missing = /missing required argument '(.+)'/.exec(text)?.[1];
      const hint = missing && swallowedArgumentHint(command, missing);
      write(hint ? `${text}${hint}\n` : text);
    },
  });
  command.action(async () => {
    // An argument that is a field is optional only because a request file can give it.
    const argument = definition.fields?.find(({ usage }) => usage.startsWith("["));
    if (argument && command.processedArgs.at(-1) === undefined && !command.getOptionValue("request")) {
      const hint = swallowedArgumentHint(command, argument.usage.slice(1, -1));
      if (hint) throw new UsageError(hint);
    }
    const { runRemoteCommand } = await import("../remote/run-command.ts");
    await runRemoteCommand(definition, command);
  });
}

/** A flag that takes several values also takes an argument that follows it. The values may be secret. */
function swallowedArgumentHint(command: Command, argument: string): string | undefined {
  const flags = command.options
    .filter((option) => option.variadic && command.getOptionValue(option.attributeName())?.length > 1)
    .map((option) => option.long);
  if (flags.length === 0) return undefined;
  return `Every word after ${flags.join(" or ")} was read as one of its values. Put <${argument}> before the flags.`;
}
