import { scopeNameSchema } from "@weave-outbox/core";
import type { WeaveClient } from "@weave-outbox/sdk";
import pLimit from "p-limit";
import type { PlatformFlags } from "../../commands/shared-flags.ts";
import { exitStatus, UsageError } from "../../failure.ts";
import { note } from "../../output/print.ts";
import { Progress } from "../../output/progress.ts";
import { choosePlatform, connect } from "../../remote/platform.ts";
import { inBatches } from "../batches.ts";
import { type HiddenValues, readHiddenValues } from "./hidden-values.ts";
import { importEventType } from "./import-event-types.ts";
import { type Outcome, Report } from "./report.ts";
import { type Application, SvixApi, SvixError } from "./svix-api.ts";
import {
  leftOfApplication,
  leftOfEndpoint,
  leftOfEventType,
  projectOf,
  subscriptionOf,
  svixWire,
  translateEndpoint,
} from "./translate.ts";

const readsAtOnce = 8;

export interface SvixFlags extends PlatformFlags {
  environment: string;
  headerPrefix: "svix" | "webhook";
  hiddenValues?: string;
  portal: boolean;
  defaults: boolean;
  overwrite?: boolean;
  dryRun?: boolean;
}

interface Run {
  svix: SvixApi;
  weave: WeaveClient;
  flags: SvixFlags;
  hidden: Map<string, HiddenValues>;
  report: Report;
  /** The event types that it has added, or in a dry run would have. */
  addedTypes: string[];
}

interface Line {
  item: string;
  subscription: object;
}

interface Endpoints {
  names: string[];
  /** Of those that can be imported. */
  lines: Line[];
}

export async function importSvix(url: string, flags: SvixFlags): Promise<void> {
  const token = process.env.SVIX_AUTH_TOKEN?.trim();
  if (!token) throw new UsageError("Set SVIX_AUTH_TOKEN to a token of the Svix server.");
  if (!scopeNameSchema.safeParse(flags.environment).success)
    throw new UsageError("--environment must be a name, such as live.");
  const run: Run = {
    svix: new SvixApi(url, token),
    weave: connect(choosePlatform(flags)),
    flags,
    hidden: await readHiddenValues(flags.hiddenValues),
    report: new Report(),
    addedTypes: [],
  };
  const { svix, report } = run;
  const [eventTypes, applications] = [await svix.eventTypes(), await svix.applications()];
  report.defaults = await adoptDefaults(run);

  const progress = new Progress();
  let done = 0;
  try {
    // First, because a tenant with a catalogue can subscribe only to what it lists.
    for (const [index, type] of eventTypes.entries()) {
      const outcome = await importEventType(run.weave, type, flags);
      report.record("event_types", type.name, outcome);
      if (outcome.result === "created") run.addedTypes.push(type.name);
      report.leaveOut(type.name, leftOfEventType(type));
      progress.show(`Read ${index + 1} of ${eventTypes.length} event types`);
    }
    for (const batch of inBatches(applications)) {
      await importApplications(run, batch, () =>
        progress.show(`Read ${++done} of ${applications.length} applications`),
      );
    }
  } catch (error) {
    progress.end();
    note("The import stopped part of the way. It is safe to run it again.");
    throw error;
  }
  progress.end();

  report.print(flags.output);
  note("Messages, their attempts, retry schedules and secrets that are being rotated out stay in Svix.");
  if (report.hasKept)
    note(
      "Items marked as kept were not imported, because they have changed here since. To undo those changes, add --overwrite.",
    );
  if (flags.dryRun) note("This was a dry run: nothing changed.");
  if (report.hasFailures) process.exitCode = exitStatus.refused;
}

/** So that endpoints added later get what the imported ones do. Defaults that someone has chosen are left alone. */
async function adoptDefaults({ weave, flags }: Run): Promise<string> {
  if (!flags.defaults) return "left as they are";
  const wanted = { ...svixWire, header_prefix: flags.headerPrefix };
  const { updated_at, ...current } = await weave.readSubscriptionDefaults();
  const differing = Object.entries(wanted).filter(([field, value]) => Reflect.get(current, field) !== value);
  if (differing.length === 0) return "unchanged";
  if (updated_at !== null && !flags.overwrite)
    return `kept, though they differ from Svix's in ${differing.map(([field]) => field).join(", ")}`;
  if (!flags.dryRun) await weave.updateSubscriptionDefaults(wanted);
  return "set to Svix's wire format";
}

async function importApplications(run: Run, applications: Application[], onRead: () => void): Promise<void> {
  const { weave, flags, report } = run;
  const options = { dry_run: flags.dryRun, overwrite: flags.overwrite };
  const limit = pLimit(readsAtOnce);
  const reads = applications.map((app) => limit(() => readEndpoints(run, app).finally(onRead)));
  const read = await Promise.all(reads).finally(() => limit.clearQueue());

  const { scopes } = await weave.importSubscriptions({
    ...options,
    scopes: applications.map((app) => ({ project: projectOf(app), environment: flags.environment })),
  });
  const checks = applications.map((app, index) => {
    const outcome = scopes?.[index] as Outcome;
    report.record("applications", projectOf(app), outcome);
    report.leaveOut(projectOf(app), leftOfApplication(app));
    const existed = outcome.result === "unchanged" && !outcome.kept;
    return existed && limit(reportVanished, run, projectOf(app), (read[index] as Endpoints).names);
  });
  await Promise.all(checks).finally(() => limit.clearQueue());
  for (const batch of inBatches(read.flatMap(({ lines }) => lines))) {
    const subscriptions = batch.map(({ subscription }) => subscription);
    const assume_event_types = flags.dryRun ? run.addedTypes : undefined;
    const { results } = await weave.importSubscriptions({ ...options, subscriptions, assume_event_types });
    for (const [index, { item }] of batch.entries())
      report.record("endpoints", item, results[index] as Outcome);
  }
}

async function readEndpoints({ svix, flags, hidden, report }: Run, app: Application): Promise<Endpoints> {
  const { environment, portal, headerPrefix: header_prefix } = flags;
  const project = projectOf(app);
  const lines: Line[] = [];
  const endpoints = await svix.endpoints(app);
  for (const endpoint of endpoints) {
    const item = `${project}/${subscriptionOf(endpoint)}`;
    const translated = await svix
      .secrets(app, endpoint)
      .then((secrets) => translateEndpoint(endpoint, secrets, hidden.get(endpoint.id)), deletedMeanwhile);
    report.leaveOut(item, leftOfEndpoint(endpoint));
    if ("error" in translated) report.record("endpoints", item, { result: "failed", ...translated });
    else
      lines.push({
        item,
        subscription: { ...translated.subscription, project, environment, portal, header_prefix },
      });
  }
  return { lines, names: endpoints.map(subscriptionOf) };
}

/** A customer who has deleted an endpoint since an earlier import would otherwise go on getting events there. */
async function reportVanished(
  { weave, flags, report }: Run,
  project: string,
  names: string[],
): Promise<void> {
  for await (const { name, active, changed_by } of weave
    .with({ project, environment: flags.environment })
    .listSubscriptions()) {
    if (active && changed_by.through === "import" && !names.includes(name))
      report.recordNotInSvix(`${project}/${name}`);
  }
}

function deletedMeanwhile(error: unknown): { error: string } {
  if (error instanceof SvixError && error.status === 404)
    return { error: "It was deleted in Svix during the import." };
  throw error;
}
