import { randomUUID } from "node:crypto";
import { type ServerResponse, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { Problem, problemStatuses } from "@weave-outbox/core";
import { type Logger, MissingKeyError } from "@weave-outbox/runtime";
import { databaseError, isLockFailure, isOutage } from "@weave-outbox/store";
import type { FastifyError, FastifyReply } from "fastify";
import { carriesLinkToken } from "../portal/bearer.ts";

export const requestTimeoutMs = 30_000;

/** `reword` is for an application's process, where settings have other names. */
export function replyWithProblem(
  reply: FastifyReply,
  error: unknown,
  logger: Logger,
  reword = (text: string): string => text,
): void {
  const cause = problemFor(error, reply);
  const status = problemStatuses[cause.code];
  // What is wrong with the installation is not a customer's to read, or to fix.
  const isHidden = status >= 500 && carriesLinkToken(reply.request);
  const problem = isHidden
    ? new Problem(cause.code, "Something went wrong on our side. Try again shortly.")
    : cause;
  const request_id = reply.request.id;
  if (status >= 500) logger.error({ err: error, request_id }, "request failed");
  if (status === 429 || status === 503) reply.header("retry-after", "1");
  // The rest of an oversized body is not worth reading.
  if (status === 413) reply.header("connection", "close");
  if (status === 401) reply.header("www-authenticate", "Bearer");
  reply
    .code(status)
    .header("x-weave-request-id", request_id)
    .type("application/problem+json")
    .send(reword(problemText(problem, request_id)));
}

/** Answers a request that an application passed on, and that reaches no route. */
export function writeProblem(response: ServerResponse, problem: Problem): void {
  const { status, headers, body } = answerTo(problem);
  response.writeHead(status, headers).end(body);
}

/** The same for a call of the application's own client. */
export function problemResponse(problem: Problem): Response {
  const { body, ...head } = answerTo(problem);
  return new Response(body, head);
}

function answerTo(problem: Problem): { status: number; headers: Record<string, string>; body: string } {
  const requestId = randomUUID();
  return {
    status: problemStatuses[problem.code],
    headers: { "content-type": "application/problem+json", "x-weave-request-id": requestId },
    body: problemText(problem, requestId),
  };
}

/** Answers what Node could not read as an HTTP request, for which there is no reply object. */
export function refuseConnection({ code }: NodeJS.ErrnoException, socket: Socket): void {
  // Browsers open connections ahead of need, and would take a response on one for that of their next request.
  if (socket.bytesRead === 0) {
    socket.destroy();
    return;
  }
  const problem = connectionProblem(code);
  const status = problemStatuses[problem.code];
  const requestId = randomUUID();
  const body = problemText(problem, requestId);
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    "content-type: application/problem+json",
    `content-length: ${Buffer.byteLength(body)}`,
    `x-weave-request-id: ${requestId}`,
    "connection: close",
  ];
  if (socket.writable) socket.write(`${head.join("\r\n")}\r\n\r\n${body}`);
  socket.destroy();
}

function connectionProblem(code: string | undefined): Problem {
  if (code === "HPE_HEADER_OVERFLOW")
    return new Problem("WV-REQUEST-LIMIT", "The request's path and headers are over 16 KiB. Shorten them.");
  if (code === "ERR_HTTP_REQUEST_TIMEOUT") {
    const message = `The request did not arrive whole within ${requestTimeoutMs / 1_000} seconds. Send it again.`;
    return new Problem("WV-REQUEST-TIMEOUT", message);
  }
  return new Problem("WV-VALIDATION", `The HTTP request is malformed (${code}).`);
}

function problemText({ code, message, diagnostics }: Problem, request_id: string): string {
  return JSON.stringify({ status: problemStatuses[code], code, message, request_id, diagnostics });
}

function problemFor(error: unknown, reply: FastifyReply): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof MissingKeyError)
    return new Problem("WV-UNAVAILABLE", `${error.message} Ask the operator to set it.`);

  const raised = databaseError(error);
  if (raised?.code === "WV409") {
    const message = `${raised.message.replace(/^WV-[A-Z-]+: t/, "T")}. ${raised.hint}`;
    const index = Number(/\d+/.exec(raised.detail ?? "")?.[0]) - 1;
    const event = reply.request.routeOptions.url?.endsWith("/batch") ? `/events/${index}` : "";
    return new Problem("WV-IDEMPOTENCY-CONFLICT", message, `${event}/idempotency_key`);
  }
  if (isLockFailure(error))
    return new Problem("WV-UNAVAILABLE", "Another transaction holds a lock that this needs. Try again.");
  if (isOutage(error)) return new Problem("WV-UNAVAILABLE", "The database is not responding. Try again.");

  const { statusCode = 500, code = "unreadable body" } = error as FastifyError;
  if (statusCode === 413) {
    return new Problem(
      "WV-REQUEST-LIMIT",
      `The body is over ${reply.request.routeOptions.bodyLimit} bytes. Send less at a time.`,
    );
  }
  if (statusCode < 500) return new Problem("WV-VALIDATION", `The HTTP request is malformed (${code}).`);
  return new Problem("WV-INTERNAL", "Something failed on our side. The server's log has this request's id.");
}
