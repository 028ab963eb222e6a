const ok = "HTTP/1.1 200 OK\r\n";
const empty = "Content-Length: 0\r\n\r\n";
const chunked = "Transfer-Encoding: chunked\r\n\r\n";

/** Responses that curl reports as 200, and whether each leaves its connection fit for another request. */
export const responses = [
  ["no body", `${ok}${empty}`, true],
  ["a body", `${ok}Content-Length: 2\r\n\r\nok`, true],
  ["chunks and a trailer", `${ok}${chunked}2;x=y\r\nok\r\n0\r\nA: b\r\n\r\n`, true],
  ["no reason phrase", `HTTP/1.1 200\r\n${empty}`, true],
  ["100 Continue first", `HTTP/1.1 100 Continue\r\n\r\n${ok}${empty}`, true],
  [
    "102 and 103 first",
    `HTTP/1.1 102 Wait\r\n\r\nHTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n${ok}${empty}`,
    true,
  ],
  ["a 20 kB header", `${ok}Big: ${"x".repeat(20_000)}\r\n${empty}`, true],
  ["a header in Latin-1", `${ok}Name: caf\xe9\r\n${empty}`, true],
  ["HTTP/1.0 with keep-alive", `HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\n${empty}`, true],
  ["HTTP/1.0", `HTTP/1.0 200 OK\r\n${empty}`, false],
  ["Connection: close", `${ok}Connection: close\r\n${empty}`, false],
  ["200 kB of headers", `${ok}${`Big: ${"x".repeat(20_000)}\r\n`.repeat(10)}${empty}`, false],
  ["LF line ends", "HTTP/1.1 200 OK\nContent-Length: 0\n\n", false],
  ["Content-Length twice", `${ok}Content-Length: 0\r\n${empty}`, false],
  ["two lengths that differ", `${ok}Content-Length: 7\r\n${empty}`, false],
  ["a length that is no number", `${ok}Content-Length: 0, 0\r\n\r\n`, false],
  ["a negative length", `${ok}Content-Length: -6\r\n\r\n`, false],
  ["Content-Length beside chunking", `${ok}Content-Length: 2\r\n${chunked}2\r\nok\r\n0\r\n\r\n`, false],
  ["a folded header", `${ok}Long: one\r\n two\r\n${empty}`, false],
  ["a space before a colon", `${ok}Name : value\r\n${empty}`, false],
  ["a header with no colon", `${ok}Name\r\n${empty}`, false],
  ["a status line in lower case", `http/1.1 200 ok\r\n${empty}`, false],
  ["a control character in a header", `${ok}Name: a\x01b\r\n${empty}`, false],
  ["two spaces before the status", `HTTP/1.1  200 OK\r\n${empty}`, false],
  ["a chunk size that is no number", `${ok}${chunked}zz\r\n\r\n`, false],
  ["a negative chunk size", `${ok}${chunked}1\r\na\r\n-6\r\nx`, false],
  ["a chunk longer than its size", `${ok}${chunked}1\r\nok\r\n0\r\n\r\n`, false],
  ["a body longer than its length", `${ok}Content-Length: 1\r\n\r\nok`, false],
  ["a body shorter than its length", `${ok}Content-Length: 3\r\n\r\nok`, false],
  ["a body with no length", `${ok}\r\nok`, false],
  ["a second response", `${ok}${empty}HTTP/1.1 500 Oops\r\n${empty}`, false],
];
