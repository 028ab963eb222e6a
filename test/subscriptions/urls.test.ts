import { expect, test } from "vitest";
import { expectProblem, sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation();

test.each([
  ["//hooks", "//hooks"],
  ["/a%23b", "/a%23b"],
  ["/%2Fa", "/%2Fa"],
  ["/h?t=a%0Ab", "/h?t=a%0Ab"],
  ["/hé?é=😀", "/h%C3%A9?%C3%A9=%F0%9F%98%80"],
  ["/a b", "/a%20b"],
  ["/a/../b/./c", "/b/c"],
  ["\\a\\b", "/a/b"],
  ["/h#section", "/h"],
  ["/h?", "/h?"],
  ["?key=1", "/?key=1"],
  ["/100%", "/100%"],
  ["/a\0b", "/a%00b"],
  ["/h \r\n", "/h"],
])("a URL that ends in %j is saved, and requested as %s", async (ending, target) => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  await tenant.subscribeByUrl(receiver, { url: receiver.url + ending });
  await tenant.emit();
  await tenant.until({ status: "delivered" });
  expect(receiver.requests.map(({ url }) => url)).toEqual([target]);
});

test("a URL of 2,048 characters is sent, and a longer one is told the limit", async () => {
  const [tenant, receiver] = [await weave.newTenant(), await testReceiver()];
  const url = `${receiver.url}/`.padEnd(2_048, "a");
  const refusal = await tenant.request("POST", `${tenant.E}/subscriptions`, {
    name: "long",
    event_types: ["*"],
    url: `${url}a`,
  });
  expectProblem(refusal, 422, "WV-VALIDATION", "/url");
  expect(refusal.text).toContain("at most 2,048 characters");

  await tenant.subscribeByUrl(receiver, { url });
  await tenant.emit();
  await tenant.until({ status: "delivered" });
  expect(receiver.url + receiver.requests[0].url).toBe(url);
});
