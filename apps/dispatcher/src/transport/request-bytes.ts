import type { OutgoingRequest } from "./request.ts";

const headerName = /^[\w!#$%&'*+.^`|~-]+$/;
const headerValue = /^[\t\x20-\x7e\x80-\xff]*$/;
const requestTarget = /^\/[\x21-\x7e\x80-\xff]*$/;

/** The request line and headers, or null if some text in them would break out of its place. */
export function requestHead({ origin, path, headers, body }: OutgoingRequest): string | null {
  if (!requestTarget.test(path)) return null;
  const host = origin.slice(origin.indexOf("//") + 2);
  let head = `POST ${path} HTTP/1.1\r\nhost: ${host}\r\nconnection: keep-alive\r\n`;
  for (let index = 0; index < headers.length; index += 2) {
    const name = headers[index] ?? "";
    const value = headers[index + 1] ?? "";
    if (!headerName.test(name) || !headerValue.test(value)) return null;
    head += `${name}: ${value}\r\n`;
  }
  return `${head}content-length: ${body.length}\r\n\r\n`;
}

/** One buffer makes one system call and one TLS record. */
export function requestBytes(head: string, body: Buffer): Buffer {
  const bytes = Buffer.allocUnsafe(head.length + body.length);
  bytes.write(head, "latin1");
  bytes.set(body, head.length);
  return bytes;
}
