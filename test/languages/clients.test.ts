import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { routes } from "@weave-outbox/core";
import { expect, onTestFinished, test } from "vitest";
import { inRepository } from "../deploy/programs.ts";
import { startInstallation } from "../harness/index.ts";
import { testReceiver } from "../harness/scenario.ts";
import { blocksUnder, newProject, slow } from "./tools.ts";

const clients = {
  Python: {
    file: "program.py",
    run: "python program.py",
    runMore: "python more_client.py",
    operations: (project) =>
      readdirSync(project.path("weave_api/api/default")).filter((file) => /^[a-z]/.test(file)),
  },
  Go: {
    file: "main.go",
    run: "go run .",
    runMore: "go run ./client",
    operations: (project) =>
      readFileSync(project.path("weaveapi/client.go"), "utf8").match(/^func Parse\w+Response\(/gm),
  },
};

test.for(["Python", "Go"])("a generated %s client works with the API", slow, async (language, context) => {
  const [project, client] = [newProject(context, language), clients[language]];
  const [generate, program] = blocksUnder(`A ${language} client`);
  writeFileSync(project.path(client.file), program);
  project.copy(`test/languages/${language.toLowerCase()}`);

  const generated = await project.shell(generate);
  expect(generated.stdout + generated.stderr).not.toMatch(/warn|error|unable|skip/i);
  expect(client.operations(project)).toHaveLength(Object.keys(routes).length);

  const [weave, receiver] = [await startInstallation(), await testReceiver()];
  onTestFinished(weave.stop);
  const env = { WEAVE_BASE_URL: weave.url, WEAVE_ACCESS_TOKEN: weave.token, RECEIVER_URL: receiver.url };

  const { stdout } = await project.shell(client.run, env);
  const deliveries = await weave.until({ status: "delivered" }, 3);
  expect(stdout.match(/^\S+/gm)).toEqual(deliveries.map(({ id }) => id));
  expect(receiver.requests.map(({ text }) => JSON.parse(text).data.id).sort()).toEqual([1, 2, 3]);

  const refused = project.shell(client.run, { ...env, WEAVE_ACCESS_TOKEN: "wrong" });
  await expect(refused).rejects.toThrow(/WV-UNAUTHENTICATED: \w/);

  expect(JSON.parse((await project.shell(client.runMore, env)).stdout)).toEqual({
    secret: expect.stringMatching(/^whsec_/),
    username: "u",
    give_up_seconds: 2591999.001,
    data: `{"n":${2n ** 70n + 1n}}`,
    subscription_of_event: "rich",
    closed: 0,
    paused: 0,
    problem: [422, "WV-VALIDATION", "/type"],
  });
  // An edit must leave alone what it does not name.
  expect(await weave.ok("GET", `${weave.E}/subscriptions/rich`)).toMatchObject({
    filter: { n: { $gte: 1 } },
    metadata: { team: "é" },
    ordered: true,
    timeout_seconds: null,
  });
});

test("the docs name the generators that are tested", () => {
  const read = (file) => readFileSync(inRepository(file), "utf8");
  const page = read("docs/other-languages.md");
  expect(page).toContain(read("test/languages/requirements.txt").match(/openapi-python-client==\S+/)[0]);
  const [, version] = read("test/languages/go/go.mod").match(/oapi-codegen\/v2 (v\S+)/);
  expect(page).toContain(`cmd/oapi-codegen@${version}`);
});
