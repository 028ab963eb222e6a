import fc from "fast-check";
import { expect, test } from "vitest";
import { ResponseReader } from "./response-reader.ts";

const piece = fc.oneof(
  fc.constantFrom(
    "HTTP/1.1 200 OK\r\n",
    "HTTP/1.1 100 Continue\r\n\r\n",
    "HTTP/1.0 204\n",
    "\r\n",
    "\r\n",
    "\n",
  ),
  fc.constantFrom("Content-Length: 2\r\n", "Transfer-Encoding: chunked\r\n", "Retry-After: 1\r\n"),
  fc.constantFrom("\r\nok", "2\r\nok\r\n", "0\r\n\r\n", "-6\r\n"),
  fc.string({ maxLength: 3 }),
);

function reading(chunks) {
  const reader = new ResponseReader(1_024);
  for (const chunk of chunks) reader.read(chunk);
  const { status, retryAfter, progress, body, leavesConnectionReusable } = reader;
  return { status, retryAfter, progress, body, leavesConnectionReusable };
}

test("a response reads the same whole and a byte at a time", () => {
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const bytes = Buffer.from(`HTTP/1.1 200 OK\r\n${pieces.join("")}`);
      expect(reading([...bytes].map((byte) => Buffer.of(byte)))).toEqual(reading([bytes]));
    }),
    { seed: 1, numRuns: 3_000 },
  );
});
