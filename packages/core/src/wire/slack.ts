import type { WireFormat } from "./format.ts";
import { standard } from "./standard.ts";

const maxHeaderLength = 150;
const maxSectionLength = 3_000;
/** Ours, so that one long value leaves room for the fields after it. */
const maxLineLength = 500;
const jsonToken = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],]|[^\s{}[\],:"]+/g;

/** A message for a Slack incoming webhook: the event's type, a line for each field of its data, and its id. */
export const slack: WireFormat = {
  ...standard,

  render({ id, type, emittedAt, data }) {
    const title = slackText(type, maxHeaderLength);
    return asciiJson({
      text: title,
      mrkdwn: false,
      unfurl_links: false,
      unfurl_media: false,
      blocks: [
        { type: "header", text: plainText(title) },
        { type: "section", text: plainText(summaryOf(data)) },
        { type: "context", elements: [plainText(`${id} at ${emittedAt}`)] },
      ],
    });
  },

  unwrap: (message) => ({ type: undefined, data: message }),
};

function plainText(text: string): object {
  return { type: "plain_text", text, emoji: false };
}

function summaryOf(data: string): string {
  let summary = "";
  for (const field of fieldsOf(data)) {
    const line = `${slackText(field, maxLineLength)}\n`;
    if (summary.length + line.length >= maxSectionLength) return `${summary}…`;
    summary += line;
  }
  return summary.trimEnd() || "(empty)";
}

/** Yields `customer.name: Ada` for each value. It reads the text, since JSON.parse would round large numbers. */
function* fieldsOf(json: string): Generator<string> {
  // An array's index, or an object's key. Null is an object whose next token is a key.
  const path: (number | string | null)[] = [];
  for (const [token] of json.matchAll(jsonToken)) {
    const last = path.length - 1;
    const step = path[last];
    if (token === "{" || token === "[") path.push(token === "[" ? 0 : null);
    else if (token === "}" || token === "]") path.pop();
    else if (token === ",") path[last] = typeof step === "number" ? step + 1 : null;
    else {
      const text: string = token.startsWith('"') ? JSON.parse(token) : token;
      if (step === null) path[last] = text;
      else yield path.length > 0 ? `${path.join(".")}: ${text}` : text;
    }
  }
}

/** One line, so that a value cannot pose as another field. Slack's mentions and links are all written in <…>. */
function slackText(text: string, maxLength: number): string {
  const escaped = text
    .slice(0, maxLength + 1)
    .replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, " ")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
  if (escaped.length <= maxLength) return escaped.toWellFormed();
  const start = escaped.slice(0, maxLength - 1).replace(/&[a-z]*$|\p{Cs}$/u, "");
  return `${start.toWellFormed()}…`;
}

function asciiJson(message: object): string {
  return JSON.stringify(message).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
