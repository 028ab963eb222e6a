import type { Command } from "commander";
import { addExamples, addPlatformFlags } from "../commands/shared-flags.ts";

const syncHelp = `
The file is JSON or YAML: an OpenAPI 3.1 document with webhooks, or a list such as
  {"event_types":[{"name":"invoice.paid","description":"…","schema":{…},"example":{…},"deprecated":false}]}
Each type in the file replaces any stored type with the same name. If one is invalid, none is saved.`;

export function addSyncCommand(family: Command): void {
  const command = family
    .command("sync")
    .description("Add and update event types from a file")
    .argument("<file>", "the file, or - for standard input")
    .option("--remove-others", "also remove the types that are not in the file")
    .option("--enveloped", "the OpenAPI bodies include the envelope, so take only their data field")
    .option("--dry-run", "report what would change, and change nothing")
    .addHelpText("after", syncHelp)
    .action(async (file: string) => {
      const { syncEventTypes } = await import("./sync-event-types.ts");
      await syncEventTypes(file, command.opts());
    });
  addPlatformFlags(command);
  addExamples(command, ["openapi.yaml --dry-run", "event-types.json --remove-others"]);
}
