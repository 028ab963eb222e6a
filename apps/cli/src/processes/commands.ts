import { type Command, Option } from "commander";
import { outputOption } from "../commands/shared-flags.ts";
import { loadEnvFileForDatabase } from "../env-file/load.ts";
import { UsageError } from "../failure.ts";

// Each action loads its own modules, so that `weave --help` loads none of the server.
const daemons = (): Promise<typeof import("./daemons.ts")> => import("./daemons.ts");
const database = (): Promise<typeof import("./database.ts")> => import("./database.ts");
const keys = (): Promise<typeof import("./keys.ts")> => import("./keys.ts");

export function registerProcessCommands(program: Command): void {
  const command = (name: string, description: string, example: string, parent = program): Command =>
    parent
      .command(name)
      .description(description)
      .helpGroup(parent === program ? "Run the service:" : "Commands:")
      .hook("preAction", loadEnvFileForDatabase)
      .addHelpText(
        "after",
        `\nSettings come from WEAVE_* variables, or from the .env that weave init wrote: see docs/settings.md.\n\nExample:\n  ${example}`,
      );
  const url = "WEAVE_DATABASE_URL=postgres://localhost/shop";

  const forPrinting = (usage: string, description: string): Option =>
    new Option(usage, description).helpGroup("With --print-sql:");
  command(
    "migrate",
    "Create or upgrade the weave schema",
    `${url} weave migrate\n  weave migrate --print-sql --scope default/default/default > weave.sql`,
  )
    .option("--print-sql", "print the SQL for your own migration tool, and change nothing")
    .addOption(forPrinting("--scope <tenant/project/environment>", "also create this scope"))
    .addOption(forPrinting("--app-login <name>", "let this login emit, as well as the one that runs the SQL"))
    .addOption(forPrinting("--from <release>", 'print an upgrade from this release, or from the "database"'))
    .addOption(forPrinting("--with-steps", "put an upgrade's slow steps in the same transaction"))
    .action(async ({ printSql, ...flags }) => {
      if (printSql) return (await import("./print-sql.ts")).runPrintSql(flags);
      if (Object.keys(flags).length > 0) {
        throw new UsageError("--scope, --app-login, --from and --with-steps work only with --print-sql.");
      }
      await (await database()).runMigrate();
    });
  command(
    "bootstrap",
    "Create a tenant, project and environment, and an API token with every role",
    `${url} weave bootstrap --scope acme/shop/live`,
  )
    .option("--scope <tenant/project/environment>", "the names to create", "default/default/default")
    .addOption(outputOption())
    .action(async (options) => (await database()).runBootstrap(options));
  command("api", "Run only the HTTP API and the console", `${url} weave api`).action(async () =>
    (await daemons()).runDaemon("api"),
  );
  command(
    "dispatcher",
    "Run only the dispatcher, which sends the webhooks",
    `${url} weave dispatcher`,
  ).action(async () => (await daemons()).runDaemon("dispatcher"));
  command("serve", "Run the API and the dispatcher in one process", `${url} weave serve`).action(async () =>
    (await daemons()).runDaemon("serve"),
  );
  command("doctor", "Check an installation, and say how to fix what is wrong", `${url} weave doctor`)
    .addOption(outputOption())
    .action(async (options) => (await import("../doctor/run-doctor.ts")).runDoctor(options));

  const family = program
    .command("keys")
    .description("Rotate the master key, or recover from losing one")
    .helpGroup("Run the service:");
  command(
    "rewrap",
    "Re-encrypt every stored secret with the first key in WEAVE_MASTER_KEY",
    `${url} WEAVE_MASTER_KEY=$NEW,$OLD weave keys rewrap`,
    family,
  ).action(async () => (await keys()).rewrap());
  command(
    "forget",
    "Delete the secrets of a lost master key, and pause their subscriptions",
    `${url} weave keys forget 3f9a01c2d4e5`,
    family,
  )
    .argument("<key-id>", "the id that the dispatcher reports as missing")
    .action(async (keyId) => (await keys()).forget(keyId));
}
