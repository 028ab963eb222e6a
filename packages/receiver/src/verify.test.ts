import { describe, expect, test } from "vitest";
import { type FormatName, type FormatOptions, secretFromBytes, wireFormats } from "#wire";
import { createHandler, createVerifier, type VerifyOptions, verify } from "./index.ts";

const secret = secretFromBytes(Buffer.alloc(32, 1));
const otherSecret = secretFromBytes(Buffer.alloc(32, 2));
const event = {
  id: "019a0000-0000-7000-8000-00000000000e",
  type: "invoice.settled",
  emittedAt: "2026-10-20T00:00:00.000Z",
  tenantId: "t",
  projectId: "p",
  environmentId: "e",
  resourceId: null,
  data: '{"total":1.0,"name":"é😀"}',
};

function signed(name: FormatName, { body, ...overrides }: Partial<FormatOptions> & { body?: Buffer } = {}) {
  const options = { envelope: true, headerPrefix: "webhook", ...overrides } as const;
  const bytes = body ?? Buffer.from(wireFormats[name].render(event, options));
  const send = { event, deliveryId: "d", attemptId: "a", nowSeconds: Math.floor(sentAt / 1000) };
  const flat = wireFormats[name].signer([secret], options)(send, bytes);
  const headers = new Headers();
  for (let i = 0; i < flat.length; i += 2) headers.set(flat[i], flat[i + 1]);
  return { headers, body: bytes };
}

const sentAt = Date.parse(event.emittedAt);
const clock = (laterSeconds = 0) => ({ now: () => sentAt + laterSeconds * 1000 });
const refusal = (code: string, message = /./) =>
  expect.objectContaining({ name: "VerificationError", code, message: expect.stringMatching(message) });

describe.each(["standard", "weave", "plain"] as const)("%s", (format) => {
  const options: VerifyOptions = { secret, format, ...clock() };
  const { headers, body } = signed(format);

  test("gives the event, however the headers and the raw body are held", () => {
    const expected = { id: event.id, type: event.type, data: { total: 1, name: "é😀" }, body: `${body}` };
    const shouted = Object.fromEntries([...headers].map(([name, value]) => [name.toUpperCase(), [value]]));
    expect(verify({ headers, body }, options)).toEqual(expected);
    expect(verify({ headers: shouted, body: `${body}` }, options)).toEqual(expected);
    expect(verify({ headers, body: new Uint8Array(body).buffer }, options)).toEqual(expected);
  });

  test("takes any of several secrets, and one read from a file", () => {
    expect(verify({ headers, body }, { ...options, secret: [otherSecret, `\ufeff${secret}\r\n`] }).id).toBe(
      event.id,
    );
    expect(() => verify({ headers, body }, { ...options, secret: otherSecret })).toThrow(
      refusal("bad-signature"),
    );
  });

  test("a change to any byte is a bad signature, not a parse error", () => {
    for (let i = 0; i < body.length; i++) {
      const changed = Buffer.from(body);
      changed[i] ^= 1;
      expect(() => verify({ headers, body: changed }, options)).toThrow(refusal("bad-signature"));
    }
  });

  test("names a parsed or re-serialized body", () => {
    const parsed = JSON.parse(`${body}`);
    expect(() => verify({ headers, body: parsed }, options)).toThrow(refusal("body-not-raw"));
    expect(() => verify({ headers, body: JSON.stringify(parsed) }, options)).toThrow(
      refusal("bad-signature", /re-serialized/),
    );
  });

  test("names missing headers, and another format's", () => {
    expect(() => verify({ headers: {}, body }, options)).toThrow(refusal("missing-header"));
    const other = format === "plain" ? "weave" : "plain";
    expect(() => verify(signed(other), options)).toThrow(
      refusal("wrong-format", new RegExp(`format ${other}`)),
    );
  });

  test.each([Buffer.from("{oops"), Buffer.alloc(0), Buffer.from([0x22, 0xff, 0x22])])(
    "refuses a signed body that is not JSON: %j",
    (junk) =>
      expect(() => verify(signed(format, { body: junk }), options)).toThrow(refusal("malformed-body")),
  );
});

test.each(["standard", "weave"] as const)(
  "%s allows 300 s either way, and says how far off it is",
  (format) => {
    const after = (seconds: number) => () => verify(signed(format), { secret, format, ...clock(seconds) });
    expect(after(300)).not.toThrow();
    expect(after(-300)).not.toThrow();
    expect(after(301)).toThrow(refusal("stale-timestamp", /301 s in the past.*clocks/));
    expect(after(-301)).toThrow(refusal("stale-timestamp", /301 s in the future/));
  },
);

test("plain checks freshness only when asked", () => {
  const options = { secret, format: "plain", ...clock(3 * 86_400) } as const;
  expect(verify(signed("plain"), options).id).toBe(event.id);
  expect(() => verify(signed("plain"), { ...options, toleranceSeconds: 60 })).toThrow(
    refusal("stale-timestamp"),
  );
});

test.each([
  ["weave", "x-weave-event-id", "other", "event-id-mismatch"],
  ["weave", "idempotency-key", "other", "event-id-mismatch"],
  ["weave", "x-weave-timestamp", `${sentAt / 1000 + 1}`, "bad-signature"],
  ["weave", "x-weave-timestamp", "yesterday", "malformed-header"],
  ["standard", "webhook-id", "other", "bad-signature"],
  ["standard", "webhook-timestamp", `${sentAt / 1000 + 1}`, "bad-signature"],
  ["standard", "webhook-signature", "v1,", "bad-signature"],
  ["plain", "timestamp", "yesterday", "malformed-header"],
] as const)("%s with %s changed to %s is %s", (format, name, value, code) => {
  const request = signed(format);
  request.headers.set(name, value);
  expect(() => verify(request, { secret, format, ...clock() })).toThrow(refusal(code));
});

test("standard without its envelope has no type, and is not mistaken for an envelope", () => {
  const bare = signed("standard", { envelope: false, headerPrefix: "svix" });
  expect(() => verify(bare, { secret, ...clock() })).toThrow(refusal("malformed-body", /envelope: false/));

  const lookalike = signed("standard", { body: Buffer.from('{"type":"a","data":1}') });
  expect(verify(lookalike, { secret, envelope: false, ...clock() })).toMatchObject({
    type: undefined,
    data: { type: "a", data: 1 },
  });
});

test.each([[""], ["\n"], [undefined], [[]], [[secret, ""]]])(
  "the secret %j is named as missing",
  (missing) => {
    expect(() => createVerifier({ secret: missing })).toThrow(
      refusal("malformed-secret", /missing or empty/),
    );
  },
);

test.each([[`v1,${secret}`], ["whsec_"]])(
  "the secret %j fails at once, naming the expected form and not itself",
  (malformed) => {
    expect(() => createVerifier({ secret: malformed })).toThrow(
      refusal("malformed-secret", /^The secret must be whsec_ followed by the base64 of .* before it\.$/),
    );
  },
);

test("a bad option is refused, so that it cannot switch a check off", () => {
  expect(() => createVerifier({ secret, toleranceSeconds: Number.NaN })).toThrow(/toleranceSeconds/);
  expect(() => createVerifier({ secret, format: "svix" as FormatName })).toThrow(/weave, standard, plain/);
});

describe("the handler", () => {
  async function post(accept: () => unknown, request = signed("standard"), options = {}) {
    const errors: unknown[] = [];
    const handle = createHandler({
      secret,
      accept,
      onError: (error) => errors.push(error),
      ...clock(),
      ...options,
    });
    const response = await handle(new Request("http://receiver.invalid", { method: "POST", ...request }));
    return { status: response.status, text: await response.text(), errors };
  }
  const unreachable = () => expect.unreachable("accept was called");

  test("acknowledges once the event is accepted", async () => {
    expect(await post(async () => {})).toEqual({ status: 204, text: "", errors: [] });
  });

  test("does not acknowledge a failed accept, nor show the sender its error", async () => {
    const failure = new Error("password authentication failed");
    const { status, text, errors } = await post(() => Promise.reject(failure));
    expect([status, errors]).toEqual([500, [failure]]);
    expect(text).not.toContain("password");
  });

  test("refuses what is unsigned, unparsable or too large", async () => {
    expect((await post(unreachable, undefined, { secret: otherSecret })).status).toBe(401);
    expect((await post(unreachable, signed("standard", { body: Buffer.from("{") }))).status).toBe(400);
    expect((await post(unreachable, undefined, { maxBodyBytes: 10 })).status).toBe(413);
  });

  test("reports slow work before the acknowledgement", async () => {
    const slow = () => new Promise((resolve) => setTimeout(resolve, 20));
    const { status, errors } = await post(slow, undefined, { slowAcceptMs: 5 });
    expect([status, `${errors}`]).toEqual([204, expect.stringContaining("inbox.store")]);
  });
});

test("a standard signature does not verify with its parts split elsewhere", () => {
  const seconds = sentAt / 1000;
  const { headers } = signed("standard", { envelope: false, body: Buffer.from(`${seconds}.5`) });
  headers.set("webhook-id", `${event.id}.${seconds}`);
  const options = { secret, envelope: false, ...clock() };
  expect(() => verify({ headers, body: "5" }, options)).toThrow(
    refusal("malformed-header", /must not contain a dot/),
  );
});
