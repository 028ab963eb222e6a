import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { Keyring, MissingKeyError } from "./keyring.ts";

const [oldKey, newKey] = [randomBytes(32), randomBytes(32)];
const keyring = new Keyring([oldKey]);
const binding = { tenantId: "t", environmentId: "e", subscriptionId: "d", purpose: "signing" } as const;
const secret = "whsec_é😀";

test("a secret seals differently each time, and opens to itself", () => {
  const [first, second] = [keyring.seal(secret, binding), keyring.seal(secret, binding)];
  expect(first.ciphertext).not.toBe(second.ciphertext);
  expect(Buffer.from(first.ciphertext, "base64").includes(secret)).toBe(false);
  expect(keyring.open(first, binding)).toBe(secret);
});

test("the first key seals, and every key opens", () => {
  const both = new Keyring([newKey, oldKey]);
  expect(both.open(keyring.seal(secret, binding), binding)).toBe(secret);
  expect(new Keyring([newKey]).open(both.seal(secret, binding), binding)).toBe(secret);
});

test.each(Object.keys(binding))("a ciphertext does not open under another %s", (field) => {
  const sealed = keyring.seal(secret, binding);
  expect(() => keyring.open(sealed, { ...binding, [field]: "other" })).toThrow("authenticate");
});

test("a change to any byte is noticed", () => {
  const { keyId, ciphertext } = keyring.seal(secret, binding);
  for (const index of Buffer.from(ciphertext, "base64").keys()) {
    const bytes = Buffer.from(ciphertext, "base64");
    bytes[index] ^= 1;
    expect(() => keyring.open({ keyId, ciphertext: bytes.toString("base64") }, binding)).toThrow();
  }
});

test("a missing key is named", () => {
  const sealed = keyring.seal(secret, binding);
  expect(() => new Keyring([newKey]).open(sealed, binding)).toThrow(`lacks key ${sealed.keyId}`);
  expect(() => new Keyring([]).seal(secret, binding)).toThrow(MissingKeyError);
});
