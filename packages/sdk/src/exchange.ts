import { parseKeepingData } from "#core/json";
import { type ProblemDocument, WeaveApiError, WeaveTransportError } from "./errors.ts";
import type { ClientOptions } from "./options.ts";
import type { ApiRequest } from "./request.ts";

interface Answer {
  status: number;
  retryAfter: string | null;
  text: string;
}

/** Sends one request, and returns the answer's body or throws the error that it stands for. */
export async function exchange(options: ClientOptions, request: ApiRequest): Promise<unknown> {
  const { status, retryAfter, text } = await send(options, request);
  const body = parseObject(text);
  if (body && status >= 200 && status < 300) return body;

  const retryAfterMs = parseRetryAfter(retryAfter);
  if (isProblem(body)) throw new WeaveApiError(body, retryAfterMs);
  throw new WeaveTransportError(
    `${options.baseUrl} returned ${status}, but the response is not from Weave Outbox. Check the base URL and any proxy.`,
    { status, retryAfterMs },
  );
}

async function send(options: ClientOptions, { url, method, headers, body }: ApiRequest): Promise<Answer> {
  const { fetch = globalThis.fetch, timeoutMs = 30_000 } = options;
  const deadline = AbortSignal.timeout(timeoutMs);
  const signal = options.signal ? AbortSignal.any([options.signal, deadline]) : deadline;
  try {
    const response = await fetch(url, { method, headers, body, redirect: "manual", signal });
    return {
      status: response.status,
      retryAfter: response.headers.get("retry-after"),
      text: await response.text(),
    };
  } catch (cause) {
    options.signal?.throwIfAborted();
    const reason = deadline.aborted ? `timed out after ${timeoutMs} ms` : networkReason(cause as Error);
    throw new WeaveTransportError(
      `No response from ${options.baseUrl} (${reason}). Check that the API is running there.`,
      { cause },
    );
  }
}

function networkReason(error: Error & { code?: string }): string {
  return error.cause instanceof Error ? networkReason(error.cause) : (error.code ?? error.message);
}

function parseObject(text: string): object | undefined {
  try {
    const value = parseKeepingData(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

function isProblem(body: Partial<ProblemDocument> | undefined): body is ProblemDocument {
  return String(body?.code).startsWith("WV-") && Array.isArray(body?.diagnostics);
}

function parseRetryAfter(header: string | null): number | undefined {
  // Date.parse alone would take "-2030" for a year.
  if (header === null || !/^\d+$| GMT$/.test(header)) return undefined;
  const ms = /^\d+$/.test(header) ? Number(header) * 1_000 : Date.parse(header) - Date.now();
  return ms >= 0 ? ms : undefined;
}
