import { routes } from "@weave-outbox/core";
import { expect, test } from "vitest";
import { sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });
const served = () => weave.ok("GET", "/openapi.json", undefined, null);

test("docs/openapi.json is what the API serves; --update rewrites it", async () => {
  await expect(`${JSON.stringify(await served(), null, 1)}\n`).toMatchFileSnapshot("../../docs/openapi.json");
});

test("every route is described once, under Firefly Weave's name where it has one", async () => {
  const { paths } = await served();
  const ids = Object.values(routes).map(([method, path]) => paths[path][method.toLowerCase()].operationId);
  expect(new Set(ids).size).toBe(ids.length);
  expect(ids).toEqual(
    expect.arrayContaining([
      ...["save_subscription", "read_subscription", "list_subscriptions", "disable_subscription"],
      ...["read_delivery", "list_deliveries", "delivery_attempts", "retry_delivery"],
    ]),
  );
});

test("every reference in the document resolves", async () => {
  const document = await served();
  const references = [...JSON.stringify(document).matchAll(/"\$ref":"#\/([^"]+)"/g)].map(([, path]) => path);
  expect(references).not.toEqual([]);
  for (const path of new Set(references)) expect(document).toHaveProperty(path.split("/"));
});
