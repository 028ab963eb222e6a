import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { routes } from "@weave-outbox/core";
import { RE2JS } from "re2js";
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

test("every body and response is a named schema, and the document says where the API is", async () => {
  const { paths, servers, components } = await served();
  for (const { requestBody, responses } of Object.values(paths).flatMap(Object.values)) {
    for (const { content } of [requestBody ?? [], Object.values(responses)].flat())
      expect(Object.values(content)[0].schema).toEqual({ $ref: expect.any(String) });
  }
  expect(components.schemas.ListDeliveriesResult.properties.items.items).toEqual({
    $ref: "#/components/schemas/Delivery",
  });
  expect(servers).toEqual([{ url: "/" }]);
});

test("no nested object is nameless, and no optional field would be sent as null", async () => {
  const { components } = await served();
  const named = new Set(Object.values(components.schemas));
  const objects = [];
  JSON.stringify(components.schemas, (key, value) => {
    if (key !== "properties" && value?.type === "object" && value.properties) objects.push(value);
    return value;
  });
  expect(objects.filter((object) => !named.has(object))).toEqual([]);

  const optional = objects.flatMap(({ properties, required = [] }) =>
    Object.entries(properties).filter(([name]) => !required.includes(name)),
  );
  const nullable = optional.filter(([, field]) =>
    [field.type, field.anyOf?.map(({ type }) => type)].flat().includes("null"),
  );
  expect(nullable).not.toEqual([]);
  expect(nullable.filter(([, field]) => !field["x-omitempty"])).toEqual([]);
});

async function patterns() {
  const found = new Set();
  JSON.stringify(await served(), (key, value) => {
    if (key === "pattern" && typeof value === "string") found.add(value);
    return value;
  });
  expect(found.size).toBeGreaterThan(5);
  return [...found];
}

test("RE2, and so Go, accepts every pattern", async () => {
  for (const pattern of await patterns()) expect(() => RE2JS.compile(pattern), pattern).not.toThrow();
});

const python = "/usr/bin/python3";

test.skipIf(!existsSync(python) && process.env.CI !== "true")("Python accepts every pattern", async () => {
  const program = "import json, re, sys; print(len([re.compile(each) for each in json.load(sys.stdin)]))";
  const all = await patterns();
  const compiled = execFileSync(python, ["-W", "error", "-c", program], { input: JSON.stringify(all) });
  expect(Number(compiled)).toBe(all.length);
});
