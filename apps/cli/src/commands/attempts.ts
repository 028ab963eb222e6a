import type { OutputOf } from "@weave-outbox/sdk";
import { curlOf, describeAttempt } from "../output/attempt-text.ts";
import { field, onOne, type RemoteCommand } from "./definition.ts";

const ofOneAttempt: Partial<RemoteCommand> = {
  fields: [field("--generation <number>", "which attempt, counted from 1 (default: the latest)", "number")],
  advice: ({ request }: Partial<OutputOf<"readAttempt">>) => request?.notes.join(" "),
  examples: ["DELIVERY_ID", "DELIVERY_ID --generation 1"],
};

// biome-ignore format: a table
export const attemptCommands = [
  onOne("inspect", "delivery-id", "readAttempt", "Show an attempt's request, and its response if that was kept", { ...ofOneAttempt, text: describeAttempt }),
  onOne("curl", "delivery-id", "readAttempt", "Print an attempt's request as a curl command, with its secrets masked", { ...ofOneAttempt, text: curlOf }),
];
