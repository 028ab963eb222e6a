// Where a subscription sends, and the headers that go with each request.
import { z } from "zod";

const maxLength = 2_048;
const tooLong = "must have at most 2,048 characters";

/** The path and query that a browser would send for a URL. */
export function requestTarget(url: string): string {
  const parsed = new URL(url);
  parsed.hash = "";
  // Unlike `search`, `href` keeps the question mark of an empty query.
  return parsed.href.slice(parsed.href.indexOf("/", "https://".length));
}

function isSafeTarget(target: string): boolean {
  const decoded = (part: string): string =>
    part.replace(/%([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  // Split before decoding, or %3F would hide the rest of the path.
  const [path = ""] = target.split("?");
  return (
    /^\/[!-~]*$/.test(target) &&
    !/[\\#]/.test(target) &&
    /^[ -~\x80-\xff]*$/.test(decoded(target)) &&
    !/^\/\/|[\\#]|\/\.\.([/?]|$)/.test(decoded(path))
  );
}

const targetRule =
  "must start with one / and hold no .. segment, backslash, fragment or control character; percent-encode spaces and other alphabets";

/** On a reviewed connection. */
export const path = z.string().max(maxLength, tooLong).refine(isSafeTarget, targetRule);

/** Kept as typed, unless it holds something that cannot be stored or shown. */
export const url = z
  .url({ protocol: /^https?$/, error: "must be an http or https URL", abort: true })
  .max(maxLength, tooLong)
  .overwrite((value) => (/[\p{Cc}\p{Cs}]/u.test(value) ? new URL(value).href : value));

export const urlWithoutLogin = url.refine(
  (value) => !new URL(value).username && !new URL(value).password,
  "must not hold a user name or password",
);

const reservedHeader =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|idempotency-key|event-id|event-type|delivery-id|timestamp|signature|content-(?!type$).*|(proxy|webhook|svix|x-weave)-.*)$/i;

function headerFault(header: string, all: string[]): string | null {
  if (!/^[\w!#$%&'*+.^`|~-]{1,100}$/.test(header)) return "is not a header name";
  if (reservedHeader.test(header)) return "is a header that Weave sets";
  const first = all.find((other) => other.toLowerCase() === header.toLowerCase());
  return first === header ? null : "is given twice, in different letter cases";
}

export const headers = z
  .record(
    z.string(),
    z
      .string()
      .max(4_096)
      .regex(/^[ -~]*$/, "must be printable ASCII"),
  )
  .superRefine((record, context) => {
    const names = Object.keys(record);
    if (names.length > 16) context.addIssue("takes at most 16 headers");
    for (const header of names) {
      const fault = headerFault(header, names);
      if (fault) context.addIssue({ code: "custom", path: [header], message: fault });
    }
  });
