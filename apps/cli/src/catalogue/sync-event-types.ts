import { type InputOf, WeaveApiError } from "@weave-outbox/sdk";
import type { PlatformFlags } from "../commands/shared-flags.ts";
import { UsageError } from "../failure.ts";
import { note, printRecord } from "../output/print.ts";
import { isObject } from "../remote/parse-json.ts";
import { choosePlatform, connect } from "../remote/platform.ts";
import { sourceName } from "../remote/read-text.ts";
import { Documents } from "./documents.ts";
import { eventTypesOfWebhooks } from "./openapi-webhooks.ts";

type Flags = PlatformFlags & { dryRun?: boolean; removeOthers?: boolean; enveloped?: boolean };
type EventTypes = InputOf<"saveEventTypes">["event_types"];

export async function syncEventTypes(file: string, flags: Flags): Promise<void> {
  const client = connect(choosePlatform(flags));
  const event_types = await readEventTypes(file, Boolean(flags.enveloped));
  const { results } = await client
    .saveEventTypes({ event_types, remove_others: flags.removeOthers, dry_run: flags.dryRun })
    .catch((error: unknown) => {
      noteRefusedNames(error, event_types);
      throw error;
    });

  const counts = { created: 0, updated: 0, unchanged: 0, removed: 0 };
  for (const { result } of results) counts[result] += 1;
  const changes = results.flatMap(({ name, result }) => (result === "unchanged" ? [] : { name, result }));
  printRecord({ ...counts, changes }, flags.output);
  if (flags.dryRun) note("This was a dry run: nothing changed.");
}

/** The API checks each entry. */
async function readEventTypes(file: string, enveloped: boolean): Promise<EventTypes> {
  const documents = new Documents();
  const { value, url } = await documents.open(file);
  const { event_types, webhooks, "x-webhooks": extension } = isObject(value) ? value : { event_types: value };
  const types =
    event_types ?? (await eventTypesOfWebhooks(documents, { value: webhooks ?? extension, url }, enveloped));
  // Taking the wrong file for an empty catalogue would let --remove-others remove everything.
  if (Array.isArray(types) && types.length > 0) return types;
  throw new UsageError(
    `${sourceName(file)} has no event types. It needs a list in event_types, or OpenAPI webhooks.`,
  );
}

/** The API points to an entry by its number, which an OpenAPI document does not have. */
function noteRefusedNames(error: unknown, types: EventTypes): void {
  if (!(error instanceof WeaveApiError)) return;
  const indexes = new Set(
    error.diagnostics.flatMap(({ path }) => /^\/event_types\/(\d+)/.exec(path)?.[1] ?? []),
  );
  for (const index of indexes) {
    const name = types[Number(index)]?.name;
    if (name) note(`/event_types/${index} is ${name}`);
  }
}
