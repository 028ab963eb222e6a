import { expect, test } from "vitest";
import { profileOf } from "./profile.ts";

const read = (claims, groupsClaim = "groups") =>
  profileOf({ issuer: "i", groupsClaim }, { sub: "s1", ...claims });

test.each([
  [{ name: "Support", email: "support@example.com" }, "Support (support@example.com)"],
  [{ name: "Support", email: "admin@example.com", email_verified: false }, "Support (s1)"],
  [{ name: "two\nlines", preferred_username: "support" }, "support"],
  [{ name: 7 }, "s1"],
])("%j is named %s", (claims, name) => {
  expect(read(claims).name).toBe(name);
});

test("groups are one name or a list, and anything else names none", () => {
  expect(read({ groups: "ops" }).groups).toEqual(["ops"]);
  expect(read({ groups: ["b", "a", "b", 1, "nul\0", null] }).groups).toEqual(["a", "b"]);
  expect(read({ groups: { ops: true } }).groups).toEqual([]);
});

test("an address stands for a group only if the provider does not call it unverified", () => {
  expect(read({ email: "a@example.com" }, "email").groups).toEqual(["a@example.com"]);
  expect(read({ email: "a@example.com", email_verified: false }, "email").groups).toEqual([]);
});
