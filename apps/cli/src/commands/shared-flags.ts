import { type Command, InvalidArgumentError, Option } from "commander";

export interface PlatformFlags {
  profile?: string;
  baseUrl?: string;
  tenant?: string;
  project?: string;
  environment?: string;
  output: "table" | "json";
}

const platformFlags = {
  "--profile <name>": "the saved profile to use (WEAVE_PROFILE)",
  "--base-url <url>": "the API's address, instead of a profile (WEAVE_BASE_URL); needs WEAVE_ACCESS_TOKEN",
  "--tenant <tenant>": "the tenant's id or name (WEAVE_TENANT_ID)",
  "--project <project>": "the project's id or name (WEAVE_PROJECT_ID)",
  "--environment <environment>": "the environment's id or name (WEAVE_ENVIRONMENT_ID)",
};

/** Leaves out a flag to which the command gives a meaning of its own. */
export function addPlatformFlags(command: Command): void {
  command.addOption(outputOption());
  for (const [usage, description] of Object.entries(platformFlags)) {
    if (command.options.some(({ flags }) => flags === usage)) continue;
    command.addOption(new Option(usage, description).helpGroup("Server and scope:"));
  }
}

export function outputOption(): Option {
  return new Option("--output <format>", "a table for people, or one line of JSON")
    .choices(["table", "json"])
    .default("table");
}

export function addExamples(command: Command, examples: string[]): void {
  const lines = examples.map((rest) =>
    `  weave ${command.parent?.name()} ${command.name()} ${rest}`.trimEnd(),
  );
  command.addHelpText("after", `\nExamples:\n${lines.join("\n")}`);
}

export function toPort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a port from 0 to 65535.");
}
