import { visibleLines } from "@weave-outbox/core/visible-text";
import type { OutputOf } from "@weave-outbox/sdk";
import { UsageError } from "../failure.ts";

type Attempt = OutputOf<"readAttempt">;

const whyNoText = {
  not_kept:
    "Its body was not kept. For a subscription by URL, keep later ones with: weave subscriptions update NAME --keep-responses",
  withheld: "Its body was kept, but you may not read this event.",
  key_missing: "Its body was kept under a master key that the API does not have.",
};

/** A receiver's lines are indented, so that they cannot pass for this command's own. */
function indented(text: string): string {
  return visibleLines(text)
    .trimEnd()
    .replace(/^(?=.)/gm, "  ");
}

function responseBody(response: Attempt["response"]): string[] {
  if (!response) return [];
  if (response.state !== "kept") return [whyNoText[response.state]];
  return [
    indented(response.text ?? "") || "Its body was empty.",
    ...(response.truncated ? ["Only the start of its body was kept."] : []),
  ];
}

export function describeAttempt(attempt: Attempt): string {
  const { generation, started_at, revision, outcome, reason, http_status, request, response } = attempt;
  const head = [
    `${request.method} ${request.url}`,
    ...request.headers.map(({ name, value }) => `${name}: ${value}`),
  ];
  return [
    `Attempt ${generation}, at ${started_at}, with revision ${revision}: ${outcome}${reason ? ` (${reason})` : ""}`,
    "",
    "Request:",
    indented([...head, "", request.body ?? ""].join("\n")),
    "",
    `Response: ${http_status === null ? "none" : `HTTP ${http_status}`}`,
    ...responseBody(response),
  ].join("\n");
}

export function curlOf({ request: { curl } }: Attempt): string {
  if (curl !== null) return visibleLines(curl);
  throw new UsageError(
    "The command would hold the event's data, which you may not read. That needs the viewer role.",
  );
}
