import type { IncomingMessage } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";
import type { Fetch } from "@weave-outbox/sdk";

// Importing node:http reads all of its exports, and on newer Node versions that loads fetch after all.
const require = createRequire(import.meta.url);

/** The built-in fetch takes longer to load than all the rest of a command. */
export const httpFetch: Fetch = async (url, { method, headers, body, signal }) => {
  const { request }: typeof import("node:http") = require(
    url.startsWith("https:") ? "node:https" : "node:http",
  );
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, headers, signal }, resolve).on("error", reject).end(body);
  });
  return {
    status: response.statusCode ?? 0,
    headers: { get: (name) => response.headers[name]?.toString() ?? null },
    text: () => text(response),
  };
};
