import { Command } from "commander";
import { registerRemoteCommands } from "./commands/register.ts";
import { registerDevCommand } from "./dev/command.ts";
import { loadEnvFileForApi } from "./env-file/load.ts";
import { reportFailure } from "./failure.ts";
import { registerImportCommand } from "./import/svix/command.ts";
import { registerInitCommand } from "./init/command.ts";
import { introduction } from "./introduction.ts";
import { registerListenCommand } from "./listener/command.ts";
import { registerProcessCommands } from "./processes/commands.ts";

const program = new Command("weave")
  .addHelpText("before", introduction)
  .version("0.2.0")
  .enablePositionalOptions()
  .showHelpAfterError("Add --help for usage.")
  .exitOverride();

registerDevCommand(program);
registerInitCommand(program);
registerProcessCommands(program);
registerRemoteCommands(program);
registerListenCommand(program);
registerImportCommand(program);

let chosen = program;
program.hook("preAction", (_, command) => {
  chosen = command;
  loadEnvFileForApi(command);
});
await program.parseAsync().catch((error: Error) => reportFailure(error, chosen.getOptionValue("output")));
