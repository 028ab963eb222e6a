import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { ed25519Signer } from "./ed25519.ts";
import { privateKeyFault, privateKeyFromBytes, publicKeyOf, secretFromBytes, wireFormats } from "./index.ts";

// RFC 8032, section 7.1, test 2.
const seed = Buffer.from("4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb", "hex");
const point = Buffer.from("3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c", "hex");
const signatureOf72 =
  "92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00";

const privateKey = privateKeyFromBytes(seed);
const publicKey = `whpk_${point.toString("base64")}`;
const otherKey = privateKeyFromBytes(Buffer.alloc(32, 7));
const sharedSecret = secretFromBytes(Buffer.alloc(32, 1));
const body = Buffer.from('{"s":"é😀"}');

const signature = (...secrets) =>
  wireFormats.standard
    .signer(secrets, { envelope: true, headerPrefix: "webhook" })(
      { event: { id: "e1" }, nowSeconds: 5 },
      body,
    )
    .at(-1);

function check(key, presented, { id = "e1", timestamp = "5", bytes = body } = {}) {
  const headers = { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": presented };
  return wireFormats.standard.authenticator([key])({ header: (name) => headers[name], body: bytes }).eventId;
}

test.each([
  ["the seed", privateKey],
  ["the seed and the public key", privateKeyFromBytes(Buffer.concat([seed, point]))],
])("a private key written as %s gives RFC 8032's public key and signature", (_form, key) => {
  expect(privateKeyFault(key)).toBeNull();
  expect(publicKeyOf(key)).toBe(publicKey);
  expect(Buffer.from(ed25519Signer(key)(Buffer.of(0x72)), "base64").toString("hex")).toBe(signatureOf72);
});

test("v1a covers the id, the timestamp and the body", () => {
  const signed = signature(privateKey);
  expect(signed).toBe(`v1a,${ed25519Signer(privateKey)(Buffer.from(`e1.5.${body}`))}`);
  expect(check(publicKey, signed)).toBe("e1");
  for (const change of [{ id: "e2" }, { timestamp: "6" }, { bytes: Buffer.from("{}") }])
    expect(() => check(publicKey, signed, change)).toThrow(/does not match/);
});

test("during an overlap, each receiver finds the signature that it can check", () => {
  const signed = signature(sharedSecret, otherKey, privateKey);
  expect(signed).toMatch(/^v1,\S+ v1a,\S+ v1a,\S+$/);
  for (const key of [sharedSecret, publicKeyOf(otherKey), publicKey]) expect(check(key, signed)).toBe("e1");
});

test("knowing the public key is no help in signing", () => {
  const forged = [point, publicKey].map(
    (key) => `v1,${createHmac("sha256", key).update(`e1.5.${body}`).digest("base64")}`,
  );
  for (const presented of [...forged, signature(otherKey), "v1a,", "v1a,AAAA", `${signature(privateKey)}!`])
    expect(() => check(publicKey, presented)).toThrow(/does not match/);
});

test("a header cannot ask for more than 16 checks", () => {
  const after = (wrong) => `${`${signature(otherKey)} `.repeat(wrong)}${signature(privateKey)}`;
  expect(check(publicKey, after(15))).toBe("e1");
  expect(() => check(publicKey, after(16))).toThrow(/does not match/);
});

test("a key of the wrong kind or size is refused by name", () => {
  expect(() => check(privateKey, "")).toThrow(/is a private key.*public_key/);
  expect(() => check("whpk_AAAA", "")).toThrow(/whpk_ followed by .* 32 bytes/);
  for (const key of [publicKey, sharedSecret, privateKeyFromBytes(Buffer.alloc(31))])
    expect(privateKeyFault(key)).toMatch(/whsk_ followed by/);
  expect(privateKeyFault(privateKeyFromBytes(Buffer.concat([seed, seed])))).toMatch(/does not belong/);
});
