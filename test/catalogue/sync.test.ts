import { expect, onTestFinished, test } from "vitest";
import { openWorkspace } from "../cli/terminal.ts";
import { docSnippet } from "../harness/doc-snippet.ts";
import { sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation();

const openapi = `openapi: 3.1.0
webhooks:
  invoice.paid:
    post:
      summary: An invoice was paid.
      description: |
        In full.
        Or more.
      requestBody:
        $ref: "#/components/requestBodies/Invoice"
  orders/create:
    $ref: "shared parts.json#/items/orders~1create"
components:
  requestBodies:
    Invoice:
      content:
        application/json; charset=utf-8:
          schema: { $ref: "#/components/schemas/Invoice" }
          examples:
            usual: { $ref: "#/components/examples/Invoice" }
  examples:
    Invoice:
      value: { id: 12345678901234567890, day: 2026-10-20 }
  schemas:
    Invoice:
      properties:
        replaces: { $ref: "#/components/schemas/Invoice" }
        default: { $ref: "shared parts.json#/Money" }
      default: { $ref: only text }
`;
const parts = {
  Money: { type: "integer" },
  items: {
    "orders/create": {
      post: {
        deprecated: true,
        requestBody: {
          content: { "application/json": { schema: { items: { $ref: "#/Money" }, examples: [[5]] } } },
        },
      },
    },
  },
};

async function workspace() {
  const { tenant, cli } = await openWorkspace(weave, onTestFinished);
  const read = (name) => tenant.request("GET", `${tenant.T}/event-types/${encodeURIComponent(name)}`);
  return { tenant, cli, read };
}

test("the documented file and commands work", async () => {
  const { tenant, cli } = await workspace();
  cli.save("event-types.yaml", docSnippet("event-types.md", "The catalogue"));
  expect((await cli.run("event-types sync event-types.yaml")).stdout).toMatch(/invoice.paid +created/);
  expect((await cli.run("event-types list")).stdout).toMatch(/invoice.sent +true/);
  expect((await cli.run("event-types read invoice.paid")).stdout).toContain('{"id":"inv_1042","total":4900}');
  await cli.json("event-types delete invoice.sent");
  expect((await cli.json("portal-links create")).event_types).toEqual(["invoice.paid"]);
  await tenant.subscribeByUrl(await testReceiver(), { name: "orders", event_types: ["invoice.*"] });
  await cli.json("subscriptions test orders --event-type invoice.paid");
  await tenant.until({ event_type: "invoice.paid", status: "delivered" });
});

test("sync reads OpenAPI webhooks with their references, however the files were saved", async () => {
  const { cli, read } = await workspace();
  cli.save("api.yaml", openapi);
  cli.save("shared parts.json", parts);
  expect(await cli.json("event-types sync api.yaml")).toMatchObject({ created: 2 });

  const invoice = await read("invoice.paid");
  const Invoice = {
    properties: { replaces: { $ref: "#/$defs/Invoice" }, default: { $ref: "#/$defs/Money" } },
    default: { $ref: "only text" },
  };
  expect(invoice.body.schema).toEqual({ ...Invoice, $defs: { Invoice, Money: parts.Money } });
  expect(invoice.body.description).toBe("An invoice was paid.\n\nIn full.\nOr more.");
  expect(invoice.text).toContain('"example":{"id":12345678901234567890,"day":"2026-10-20"}');
  expect((await read("orders/create")).body).toMatchObject({
    deprecated: true,
    example: [5],
    schema: { $defs: { Money: parts.Money } },
  });

  const onWindows = (text) => `\uFEFF\n${text}\n\n`.replaceAll("\n", "\r\n");
  cli.save("API.YML", onWindows(openapi));
  cli.save("shared parts.json", onWindows(JSON.stringify(parts, null, "\t")));
  expect(await cli.json("event-types sync API.YML")).toMatchObject({ unchanged: 2, changes: [] });
});

test("sync removes a type only when told to, and never in a dry run", async () => {
  const { cli, read } = await workspace();
  const sync = (name, ...flags) =>
    cli.json("event-types sync -", flags, { stdin: JSON.stringify({ event_types: [{ name }] }) });
  await sync("Push Hook");
  expect(await sync("user:created")).toMatchObject({ created: 1, removed: 0 });
  const changes = [{ name: "Push Hook", result: "removed" }];
  expect(await sync("user:created", "--remove-others", "--dry-run")).toMatchObject({ changes });
  expect((await read("Push Hook")).status).toBe(200);
  await sync("user:created", "--remove-others");
  expect((await read("Push Hook")).status).toBe(404);
});

test("--enveloped takes the data out of a described body", async () => {
  const { cli, read } = await workspace();
  const media = {
    schema: { properties: { type: {}, data: { type: "object" } } },
    example: { type: "a.b", data: { id: 1 } },
  };
  cli.save("api.json", {
    webhooks: { "a.b": { post: { requestBody: { content: { "application/json": media } } } } },
  });
  await cli.json("event-types sync api.json --enveloped");
  expect((await read("a.b")).body).toMatchObject({ schema: { type: "object" }, example: { id: 1 } });
});

test.each([
  ["openapi: 3.1.0\npaths: {}", "has no event types"],
  ["- { name: a, example: .inf }", "JSON has no number Infinity"],
  ["webhooks:\n  a: [", "is not valid JSON or YAML"],
  ['webhooks: { a: { $ref: "#/webhooks/a" } }', "leads back to itself"],
  ['webhooks: { a: { $ref: "#/nowhere" } }', "leads to nothing"],
  ['webhooks: { a: { $ref: "SERVER/openapi.json" } }', "does not point to a local file"],
  ["webhooks: { a: { post: {} }, b!: { post: {} } }", "/event_types/1 is b!"],
])("sync explains what is wrong with %j", async (text, message) => {
  const { cli } = await workspace();
  const { status, stderr } = await cli.run("event-types sync - --remove-others", [], {
    stdin: text.replace("SERVER", weave.url),
  });
  expect(stderr).toContain(message);
  expect(status).not.toBe(0);
});

test("a description is printed on its own lines, with other controls escaped", async () => {
  const { cli } = await workspace();
  cli.save("types.json", JSON.stringify([{ name: "paid", description: "Paid.\n\nIn \u001b[2Jfull." }]));
  await cli.json("event-types sync types.json");
  expect((await cli.run("event-types read paid")).stdout).toMatch(
    /description +Paid.\n\n +In \\u001b\[2Jfull.\n/,
  );
});

test("line ends change nothing, and a bare word in a JSON file is not taken for text", async () => {
  const { cli } = await workspace();
  const text = "- name: paid\n  description: |\n    Paid.\n    In full.\n";
  cli.save("unix.yaml", text);
  cli.save("mac.yaml", text.replaceAll("\n", "\r"));
  await cli.json("event-types sync unix.yaml");
  expect(await cli.json("event-types sync mac.yaml")).toMatchObject({ unchanged: 1 });

  cli.save("types.JSON", '[{ "name": "paid", "example": { "total": NaN } }]');
  expect(await cli.run("event-types sync types.JSON")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/is not valid JSON: .*"NaN" at line 1/),
  });
});
