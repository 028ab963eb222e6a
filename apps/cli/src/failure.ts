import { visibleText } from "@weave-outbox/core/visible-text";
import type { WeaveApiError } from "@weave-outbox/sdk";
import { CommanderError } from "commander";

export const exitStatus = { refused: 1, usage: 2, fault: 3 } as const;

/** The command line, a file or a local setting is wrong. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

/** The API's refusal, with the flags that set the fields which it names. */
export class RefusedFlags extends Error {
  readonly problem: WeaveApiError;
  readonly flags: string[];

  constructor(problem: WeaveApiError, flags: string[]) {
    super(problem.message);
    this.problem = problem;
    this.flags = flags;
  }
}

// By name, so that the packages that throw them load only when a command needs them.
const localErrors = new Set([
  "UsageError",
  "WeaveUsageError",
  "SettingError",
  "MigrationError",
  "MissingKeyError",
]);

export function reportFailure(error: Error, output: string | undefined): void {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : exitStatus.usage;
  } else if (error instanceof RefusedFlags) {
    reportProblem(error.problem, output, error.flags);
  } else if (error.name === "WeaveApiError") {
    reportProblem(error as WeaveApiError, output);
  } else if (error.name !== "ConnectionError" && error.cause instanceof Error && "severity" in error.cause) {
    // A query error's own message lists its parameters, and hides what PostgreSQL said.
    reportFailure(error.cause, output);
  } else if (error.name !== "ConnectionError" && "code" in error && error.code === "42501") {
    const remedy = "This command needs WEAVE_OWNER_DATABASE_URL to name the role that ran `weave migrate`.";
    reportFailure(new UsageError(`${error.message}. ${remedy}`), output);
  } else {
    console.error(`error: ${error.message.split("\n").map(visibleText).join("\n")}${scopeHint(error)}`);
    process.exitCode = localErrors.has(error.name) ? exitStatus.usage : exitStatus.fault;
  }
}

// Only the SDK knows which parts of the scope a route needs, and only the CLI how they are given.
function scopeHint({ message }: Error): string {
  const part = /^No (tenant|project|environment) was given/.exec(message)?.[1];
  return part ? ` Pass --${part}, or set WEAVE_${part.toUpperCase()}_ID.` : "";
}

function reportProblem(problem: WeaveApiError, output: string | undefined, flags: string[] = []): void {
  const details = problem.diagnostics
    .filter(({ path }) => !problem.message.includes(`${path}:`))
    .map(({ path, message }) =>
      problem.message.endsWith(message) ? `  at ${path}` : `  ${path}: ${message}`,
    );
  const lines = [
    `error: ${problem.code}: ${problem.message}`,
    ...details,
    ...flags.map((flag) => `  set with ${flag}`),
    `  request id: ${problem.requestId}`,
  ];
  console.error(lines.map(visibleText).join("\n"));
  if (output === "json") console.log(JSON.stringify(problem));
  process.exitCode = problem.status < 500 ? exitStatus.refused : exitStatus.fault;
}
