export interface CurlRequest {
  url: string;
  headers: { name: string; value: string }[];
  body: string;
}

/** A backslash is written outside the quotes too, since fish reads it as an escape inside them. */
function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, "'\\$&'")}'`;
}

/**
 * A format from which printf writes exactly this text. It is printable ASCII, since a terminal acts on a
 * pasted control character whatever quotes surround it.
 */
function printfFormat(text: string): string {
  const octal = (characters: string): string =>
    Array.from(Buffer.from(characters), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  return `'${text.replaceAll("%", "%%").replace(/^-|[^ -~]+|['\\!]/g, octal)}'`;
}

/** The body goes through a pipe, because a program's argument may not be as long as an event. */
export function curlCommand({ url, headers, body }: CurlRequest): string {
  return [
    `printf ${printfFormat(body)} | curl --include --globoff --path-as-is`,
    `--url ${quoted(url)}`,
    ...headers.map(({ name, value }) => `--header ${quoted(`${name}: ${value}`)}`),
    "--data-binary @-",
  ].join(" \\\n  ");
}
