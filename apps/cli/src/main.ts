import { Command } from "commander";
import { reportFailure } from "./failure.ts";

const program = new Command("weave")
  .description("Webhook delivery that needs only PostgreSQL")
  .version("0.1.0")
  .enablePositionalOptions()
  .showHelpAfterError("Add --help for usage.")
  .exitOverride();

await program.parseAsync().catch(reportFailure);
