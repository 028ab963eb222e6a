import { type Command, Option } from "commander";
import { addExamples, addPlatformFlags } from "../../commands/shared-flags.ts";

const help = `
Set SVIX_AUTH_TOKEN to a token of the Svix server, which is only read. Each application becomes
a project, and each endpoint a subscription with the same secret and wire format. The report lists
all that could not be brought over. It is safe to run again.`;

export function registerImportCommand(program: Command): void {
  const command = program
    .command("import")
    .description("Import from another webhook service, such as Svix")
    .helpGroup("Offer webhooks to your customers:")
    .command("svix")
    .description("Import a Svix server's applications, endpoints and event types")
    .argument("<url>", "the Svix server's address")
    .option("--environment <environment>", "the environment to use in each project", "live")
    .addOption(
      new Option(
        "--header-prefix <prefix>",
        "how header names start: use webhook if the Svix server has whitelabel_headers",
      )
        .choices(["svix", "webhook"])
        .default("svix"),
    )
    .option(
      "--hidden-values <file>",
      "JSON with the header values and private keys that Svix does not return, or - for standard input",
    )
    .option("--no-portal", "do not let customers manage them through portal links")
    .option("--no-defaults", "do not make Svix's wire format the tenant's default")
    .option("--overwrite", "also undo edits, rotations, disablings and deletions made here since")
    .option("--dry-run", "check everything, and change nothing")
    .addHelpText("after", help)
    .action(async (url: string) => {
      const { importSvix } = await import("./import-svix.ts");
      await importSvix(url, command.opts());
    });
  addPlatformFlags(command);
  addExamples(command, ["http://127.0.0.1:8071 --dry-run"]);
}
