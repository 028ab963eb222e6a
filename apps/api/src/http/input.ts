import { type Diagnostic, maxDataBytes, Problem } from "@weave-outbox/core";
import { JsonDepthError, JsonSizeError, parseKeepingData } from "@weave-outbox/core/json";
import type { z } from "zod";
import { plainRule } from "./plain-rules.ts";

const utf8 = new TextDecoder("utf-8", { fatal: true });
const maxDiagnostics = 20;
const jsonLimits = { containers: 5_000, members: 100_000, dataLength: maxDataBytes };

/** Every body is read as JSON, whatever type it claims. An empty one is an empty object. */
export function parseBody(body: Buffer | undefined): unknown {
  try {
    return parseKeepingData(utf8.decode(body) || "{}", jsonLimits);
  } catch (error) {
    if (error instanceof JsonDepthError) throw new Problem("WV-VALIDATION", error.message, "");
    if (error instanceof JsonSizeError) throw new Problem("WV-REQUEST-LIMIT", error.message, "");
    // The parser's own message may quote the body, which may hold a secret.
    const position = /at position \d+/.exec((error as Error).message)?.[0];
    const fault = error instanceof SyntaxError ? `valid JSON${position ? ` ${position}` : ""}` : "UTF-8 text";
    throw new Problem("WV-VALIDATION", `The body is not ${fault}.`, "");
  }
}

/** The zod provider's validator takes no messages of ours, and does not escape the keys in a path. */
export function validate<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const parsed = schema.safeParse(input, { error: plainRule });
  if (parsed.success) return parsed.data;
  const diagnostics = parsed.error.issues.flatMap(diagnose).slice(0, maxDiagnostics);
  const summary = diagnostics.slice(0, 3).map(({ path, message }) => `${path || "the body"}: ${message}`);
  throw new Problem("WV-VALIDATION", `The request is not valid. ${summary.join("; ")}`, diagnostics);
}

function diagnose(issue: z.core.$ZodIssue): Diagnostic[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => ({
      path: pointer([...issue.path, key]),
      message: "is not a field of this request",
    }));
  }
  // Where a request has several forms, its faults are those against the form that it comes closest to.
  if (issue.code === "invalid_union" && issue.path.length === 0) {
    return (
      issue.errors.map((issues) => issues.flatMap(diagnose)).sort((a, b) => a.length - b.length)[0] ?? []
    );
  }
  return [{ path: pointer(issue.path), message: issue.message }];
}

function pointer(path: PropertyKey[]): string {
  return path
    .map((key) => `/${String(key).slice(0, 100).replaceAll("~", "~0").replaceAll("/", "~1")}`)
    .join("");
}
