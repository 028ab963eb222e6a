import { expect, test } from "vitest";
import { runWeave } from "../harness/index.ts";

test.each([
  ["migrate", "WEAVE_DATABASE_URL", ""],
  ["api", "WEAVE_PORT", "tcp://weave:8080"],
  ["dispatcher", "WEAVE_DISPATCH_LEASE_MS", "1000"],
  ["serve", "WEAVE_MASTER_KEY", "hunter2"],
])("weave %s stops at a bad %s, and names it", async (command, name, value) => {
  const env = { WEAVE_DATABASE_URL: process.env.WEAVE_TEST_DATABASE_URL, [name]: value };
  const { status, stdout, stderr } = await runWeave([command], { env });
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(new RegExp(`^error: ${name}.*\n$`));
  expect(stderr).not.toContain("hunter2");
});
