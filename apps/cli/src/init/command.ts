import type { Command } from "commander";

export function registerInitCommand(program: Command): void {
  program
    .command("init")
    .description("Prepare an existing database for Weave, and write its settings to .env")
    .helpGroup("Run the service:")
    .option(
      "--database-url <url>",
      "a login that may create roles (default: DATABASE_URL, from here or .env)",
    )
    .option("--app-login <name>", "the login that will emit (default: the one in DATABASE_URL)")
    .option("--scope <tenant/project/environment>", "the names to create (default: default/default/default)")
    .option("--base-url <url>", "where the API will be served (default: http://127.0.0.1:8080)")
    .option("--env-path <file>", "the file to read and add to (default: WEAVE_ENV_FILE, or .env)")
    .addHelpText(
      "after",
      `
It is safe to run again: it adds only what is missing. See docs/installing.md.

Examples:
  weave init
  weave init --database-url postgres://admin@localhost/shop --scope acme/shop/live`,
    )
    .action(async (flags) => (await import("./run-init.ts")).runInit(flags));
}
