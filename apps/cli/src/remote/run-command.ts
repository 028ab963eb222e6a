import type {
  BulkResult,
  Call,
  Listing,
  OperationName,
  Page,
  WeaveApiError,
  WeaveClient,
} from "@weave-outbox/sdk";
import type { Command } from "commander";
import type { RemoteCommand } from "../commands/definition.ts";
import type { PlatformFlags } from "../commands/shared-flags.ts";
import { RefusedFlags, UsageError } from "../failure.ts";
import { note, printList, printRecord } from "../output/print.ts";
import { Progress } from "../output/progress.ts";
import { buildInput } from "./build-input.ts";
import { choosePlatform, connect } from "./platform.ts";

interface Flags extends PlatformFlags {
  all?: boolean;
  allProjects?: boolean;
  platform?: boolean;
}

export async function runRemoteCommand(definition: RemoteCommand, command: Command): Promise<void> {
  await callAndPrint(definition, command).catch((error: WeaveApiError) => {
    throw error.name === "WeaveApiError" ? new RefusedFlags(error, flagsNamedBy(error, definition)) : error;
  });
}

/** The API names fields, such as /auth/password, where the person typed flags, such as --password-file. */
function flagsNamedBy({ diagnostics }: WeaveApiError, { fields = [] }: RemoteCommand): string[] {
  const paths = diagnostics.map(({ path }) => `${path.slice(1).replaceAll("/", ".")}.`);
  return fields
    .filter(({ usage, kind }) => usage.startsWith("--") && kind !== "nulls")
    .filter((field) => paths.some((path) => path.startsWith(`${field.path}.`)))
    .map(({ usage }) => usage);
}

async function callAndPrint(definition: RemoteCommand, command: Command): Promise<void> {
  const flags = command.opts<Flags>();
  const id: string | undefined = definition.id && command.processedArgs[0];
  const operation = chooseOperation(definition, flags, id);
  const client = connect(choosePlatform(flags));
  const input = await buildInput(definition, command);
  if (definition.columns && operation !== definition.withId) {
    const columns = flags.allProjects ? [...definition.columns, "project_id"] : definition.columns;
    const page = await readList(client, { operation, id, input }, flags);
    if (page.items.length === 0 && definition.whenEmpty)
      throw new UsageError(definition.whenEmpty(command.processedArgs[0]));
    printList(page, columns, flags.output);
  } else {
    const answer = await callWithProgress(client, { operation, id, input });
    if (definition.text && flags.output !== "json")
      console.log(definition.text(answer, Boolean(input.dry_run)));
    else printRecord(answer, flags.output);
    if (input.dry_run) note(afterDryRun(answer));
    const advice = !input.dry_run && flags.output !== "json" && definition.advice?.(answer);
    if (advice) note(advice);
  }
}

function afterDryRun({ as_of }: Partial<BulkResult>): string {
  const next = as_of ? ` To act on just what it counted, replace --dry-run with --as-of ${as_of}` : "";
  return `This was a dry run: nothing changed.${next}`;
}

function chooseOperation(definition: RemoteCommand, flags: Flags, id: string | undefined): OperationName {
  if (id !== undefined && definition.withId) {
    if (flags.allProjects) throw new UsageError("Name one subscription or give --all-projects, not both.");
    return definition.withId;
  }
  if (flags.allProjects && definition.tenantWide) return definition.tenantWide;
  return flags.platform && definition.platform ? definition.platform : definition.operation;
}

async function readList(client: WeaveClient, call: Call, { all }: Flags): Promise<Page<object>> {
  if (!all) return client.call(call) as Listing<object>;
  const items: object[] = [];
  const listing = client.call({ ...call, input: { limit: 100, ...call.input } }) as Listing<object>;
  for await (const item of listing) items.push(item);
  return { items, next_cursor: null };
}

async function callWithProgress(client: WeaveClient, call: Call): Promise<object> {
  const progress = new Progress();
  let cursor: string | null = null;
  const onProgress = ({ processed, skipped, next_cursor }: BulkResult): void => {
    cursor = next_cursor;
    const skips = Object.values(skipped).reduce((sum, count) => sum + count, 0);
    if (cursor !== null) progress.show(`${processed} processed, ${skips} skipped, at cursor ${cursor}`);
  };
  try {
    return (await client.call(call, { onProgress })) as object;
  } finally {
    progress.end();
    if (cursor !== null) note(`Stopped part-way. To continue, add --cursor ${cursor}`);
  }
}
