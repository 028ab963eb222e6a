// Where a subscription sends, and the headers that go with each request.
import { z } from "zod";
import { httpUrl } from "./connections.ts";

/** The path and query of a URL as typed. The URL class would resolve dots and escape quotes. */
export function requestTarget(url: string): string {
  const target = url.replace(/^https?:\/\/[^/?#]*/i, "");
  return target.startsWith("/") ? target : `/${target}`;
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

export const path = z.string().max(2_048).refine(isSafeTarget, targetRule);

export const url = httpUrl
  .regex(/^https?:\/\/[^/\\\s\p{Cc}]+(\/|$)/iu, { error: "must be an http or https URL", abort: true })
  .refine(
    (value) => isSafeTarget(requestTarget(value)) && !value.includes("#"),
    `has a path that ${targetRule}`,
  );

const reservedHeader =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|idempotency-key|event-id|event-type|delivery-id|timestamp|signature|(content|proxy|webhook|svix|x-weave)-.*)$/i;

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
