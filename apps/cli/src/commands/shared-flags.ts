import { type Command, Option } from "commander";

export interface PlatformFlags {
  profile?: string;
  baseUrl?: string;
  tenant?: string;
  project?: string;
  environment?: string;
  output: "table" | "json";
}

const platformFlags = {
  "--profile <name>": "a saved profile (WEAVE_PROFILE)",
  "--base-url <url>": "the API, in place of a profile (WEAVE_BASE_URL); needs WEAVE_ACCESS_TOKEN",
  "--tenant <tenant>": "an id or a name (WEAVE_TENANT_ID)",
  "--project <project>": "an id or a name (WEAVE_PROJECT_ID)",
  "--environment <environment>": "an id or a name (WEAVE_ENVIRONMENT_ID)",
};

/** Leaves out a flag to which the command gives a meaning of its own. */
export function addPlatformFlags(command: Command): void {
  addOutputFlag(command);
  for (const [usage, description] of Object.entries(platformFlags)) {
    if (command.options.some(({ flags }) => flags === usage)) continue;
    command.addOption(new Option(usage, description).helpGroup("Platform:"));
  }
}

export function addOutputFlag(command: Command): void {
  const output = new Option("--output <format>", "a table for people, or one line of JSON");
  command.addOption(output.choices(["table", "json"]).default("table"));
}

export function addExamples(command: Command, examples: string[]): void {
  const lines = examples.map((rest) =>
    `  weave ${command.parent?.name()} ${command.name()} ${rest}`.trimEnd(),
  );
  command.addHelpText("after", `\nExamples:\n${lines.join("\n")}`);
}
