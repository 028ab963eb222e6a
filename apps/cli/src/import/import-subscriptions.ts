import type { OutputOf } from "@weave-outbox/sdk";
import pLimit from "p-limit";
import type { PlatformFlags } from "../commands/shared-flags.ts";
import { exitStatus, UsageError } from "../failure.ts";
import { note, printRecord } from "../output/print.ts";
import { Progress } from "../output/progress.ts";
import { type JsonObject, parseObject } from "../remote/parse-json.ts";
import { choosePlatform, connect, type Platform } from "../remote/platform.ts";
import { readText, sourceName } from "../remote/read-text.ts";
import { inBatches } from "./batches.ts";

const requestsAtOnce = 3;

type Flags = PlatformFlags & { dryRun?: boolean; portal?: boolean; overwrite?: boolean };

interface Entry {
  line: number;
  subscription: JsonObject;
}

type Outcome = OutputOf<"importSubscriptions">["results"][number] & { line: number };

export async function importSubscriptions(file: string, flags: Flags): Promise<void> {
  const platform = choosePlatform(flags);
  const defaults = { project: platform.project, environment: platform.environment, portal: flags.portal };
  const { entries, rejected } = readEntries(await readText(file), defaults);
  if (entries.length === 0) {
    const hint = rejected[0]?.error ?? "It is empty.";
    throw new UsageError(`${sourceName(file)} needs one JSON object on each line, and has none. ${hint}`);
  }
  const outcomes = [...rejected, ...(await sendEntries(entries, platform, flags))].sort(
    (a, b) => a.line - b.line,
  );
  const count = (wanted: Outcome["result"]): number =>
    outcomes.filter(({ result }) => result === wanted).length;
  const errors = outcomes
    .filter(({ result }) => result === "failed")
    .map(({ line, error }) => ({ line, error }));
  const kept = outcomes.flatMap(({ line, kept }) => (kept ? { line, because: kept } : []));

  printRecord(
    {
      created: count("created"),
      updated: count("updated"),
      unchanged: count("unchanged"),
      failed: errors.length,
      errors,
      ...(kept.length > 0 && { kept }),
    },
    flags.output,
  );
  if (kept.length > 0)
    note(
      "Lines marked as kept were not applied, because their subscriptions have changed since. To undo those changes, add --overwrite.",
    );
  if (flags.dryRun) note("This was a dry run: nothing changed.");
  if (errors.length > 0) process.exitCode = exitStatus.refused;
}

function readEntries(text: string, defaults: JsonObject): { entries: Entry[]; rejected: Outcome[] } {
  const entries: Entry[] = [];
  const rejected: Outcome[] = [];
  const firstLines = new Map<string, number>();
  for (const [index, content] of text.split(/\r\n|\r|\n/).entries()) {
    if (content.trim() === "") continue;
    const line = index + 1;
    try {
      const subscription: JsonObject = { ...defaults, ...parseObject(content, `Line ${line}`) };
      // Requests overlap, so which of two lines with one name came last would be left to chance.
      const identity = JSON.stringify([subscription.project, subscription.environment, subscription.name]);
      if (subscription.name !== undefined && firstLines.has(identity)) {
        throw new UsageError(
          `Line ${firstLines.get(identity)} has the same project, environment and name. Keep one.`,
        );
      }
      firstLines.set(identity, line);
      entries.push({ line, subscription });
    } catch (error) {
      rejected.push({ line, result: "failed", error: (error as UsageError).message });
    }
  }
  return { entries, rejected };
}

async function sendEntries(
  entries: Entry[],
  platform: Platform,
  { dryRun, overwrite }: Flags,
): Promise<Outcome[]> {
  const client = connect(platform);
  const limit = pLimit(requestsAtOnce);
  const progress = new Progress();
  const outcomes: Outcome[] = [];
  const send = async (batch: Entry[]): Promise<void> => {
    const subscriptions = batch.map(({ subscription }) => subscription);
    const { results } = await client.importSubscriptions({ subscriptions, dry_run: dryRun, overwrite });
    outcomes.push(...results.map((result, index) => ({ ...result, line: (batch[index] as Entry).line })));
    progress.show(`${outcomes.length} of ${entries.length} lines`);
  };
  try {
    await Promise.all(inBatches(entries).map((batch) => limit(send, batch)));
    return outcomes;
  } finally {
    limit.clearQueue();
    progress.end();
    if (outcomes.length > 0 && outcomes.length < entries.length) {
      note(
        `Stopped after ${outcomes.length} of ${entries.length} lines. It is safe to import the file again.`,
      );
    }
  }
}
