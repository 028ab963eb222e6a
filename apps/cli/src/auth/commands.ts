import type { Command } from "commander";
import { addExamples, outputOption } from "../commands/shared-flags.ts";

const loadActions = (): Promise<typeof import("./actions.ts")> => import("./actions.ts");

export function addAuthCommands(auth: Command): void {
  const setup = auth
    .command("setup")
    .summary("Save an API address, a scope and a token as the default profile")
    .description(
      "Save an API address, a scope and a token as the default profile, so that other commands need no flags. In a terminal, it asks for anything that the flags leave out. In a script, the token comes from WEAVE_ACCESS_TOKEN or standard input.",
    )
    .option("--profile <name>", "the profile's name", "default")
    .option("--base-url <url>", "the API's address (default: http://127.0.0.1:8080)")
    .option("--tenant <tenant>", "an id or a name (default: default)")
    .option("--project <project>", "an id or a name (default: default)")
    .option("--environment <environment>", "an id or a name (default: default)")
    .option("--no-verify", "save the profile without checking that the token works")
    .addOption(outputOption())
    .action(async (flags) => (await loadActions()).setUp(flags));
  addExamples(setup, ["", "--base-url https://weave.example.com --tenant acme < token.txt"]);

  const profiles = auth
    .command("profiles")
    .description("List saved profiles")
    .addOption(outputOption())
    .action(async (flags) => (await loadActions()).listProfiles(flags));
  addExamples(profiles, [""]);

  const use = auth
    .command("use <name>")
    .description("Make a saved profile the default")
    .action(async (name) => (await loadActions()).useProfile(name));
  addExamples(use, ["dev"]);

  const remove = auth
    .command("remove <name>")
    .description("Remove a saved profile, without revoking its token")
    .action(async (name) => (await loadActions()).removeProfile(name));
  addExamples(remove, ["dev"]);
}
