import { operations, routes } from "@weave-outbox/core";
import { expect, test } from "vitest";
import { families } from "./families.ts";

const commands = Object.values(families)
  .flat()
  .flatMap((family) =>
    family.commands.map((command) => ({ ...command, title: `${family.name} ${command.name}` })),
  );

function inputKeys(operation) {
  const { input } = operations[operation];
  return new Set((input.options ?? [input]).flatMap((schema) => Object.keys(schema.shape)));
}

test("every route has a command", () => {
  const reached = commands.flatMap(({ operation, withId, tenantWide, platform }) => [
    operation,
    withId,
    tenantWide,
    platform,
  ]);
  expect(Object.keys(routes).filter((route) => !reached.includes(route))).toEqual([
    "saveEventTypes",
    "importSubscriptions",
  ]);
});

test("a command takes an id exactly when its route has one", () => {
  for (const { title, id, operation, withId } of commands) {
    expect(id !== undefined, title).toBe(routes[withId ?? operation][1].includes("{id}"));
  }
});

test("a list's columns are fields of its items", () => {
  for (const { title, operation, columns = [] } of commands) {
    const unknown = columns.filter(
      (name) => !(name.split(".")[0] in operations[operation].output.shape.items.element.shape),
    );
    expect(unknown, title).toEqual([]);
  }
});

test("a command's flags are the fields of its request", () => {
  for (const { title, operation, fields = [], body } of commands) {
    if (body || operation === "emitEvents") continue;
    const flagged = new Set(fields.flatMap(({ path }) => path.split(".")[0] || []));
    expect(flagged, title).toEqual(operations[operation].input ? inputKeys(operation) : new Set());
  }
});
