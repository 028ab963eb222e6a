import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { openWorkspace } from "../cli/terminal.ts";
import { sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation({ dispatcher: false });

test("the commands in the support page emit, find and erase an event", async () => {
  const { cli } = await openWorkspace(weave, onTestFinished);
  const page = readFileSync(new URL("../../docs/support.md", import.meta.url), "utf8");
  const results = [];
  for (const [, command] of page.matchAll(/^weave (events .*)/gm))
    results.push(await cli.json(command.replaceAll("'", "")));

  const event = { id: results[0].id, tags: ["order:1042", "user:7"] };
  expect(results.slice(1)).toMatchObject([
    { events: [event] },
    { items: [event] },
    { items: [event] },
    { processed: 1 },
    { processed: 1 },
  ]);
  expect((await cli.json("events list")).items).toEqual([]);
});

test("a tag may hold a comma, and a search prints a line for each result", async () => {
  const { tenant, cli } = await openWorkspace(weave, onTestFinished);
  await tenant.subscribeByUrl({ url: "http://127.0.0.1" }, { name: "erp" });
  const { id } = await cli.json("events emit a.b --data {} --tag", ["name:Lovelace, Ada"]);
  const { stdout } = await cli.run("events search", ["lovelace, ada"]);
  expect(stdout).toMatch(new RegExp(`^event +default/default +${id} +a\\.b .* erp: pending$`, "m"));
});
