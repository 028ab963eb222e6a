import { afterAll, expect, test } from "vitest";
import { startReceiver } from "../harness/index.ts";
import { explicitMode, openTerminal } from "./terminal.ts";

const api = await startReceiver();
const cli = openTerminal(
  explicitMode(api.url, { tenant_id: "t", project_id: "p", environment_id: "e", token: "token" }),
);
cli.save("comma.json", '{\n  "name": "a",\n}');
cli.save("utf16.json", Buffer.from("\uFEFF{}", "utf16le"));
afterAll(async () => {
  cli.close();
  await api.stop();
});

const problem = (status, code) => ({
  status,
  code,
  message: "No.\u001b[2J",
  request_id: "r1",
  diagnostics: [],
});
const answering = (body) => (_, response) =>
  void response.writeHead(body.status ?? 200).end(JSON.stringify(body));

test.each([
  ["deliveries frobnicate", "unknown command"],
  ["deliveries read", "missing required argument"],
  ["deliveries read ..", 'cannot be ".."'],
  ["deliveries list --limit ten", "--limit takes a number"],
  ["deliveries list --profile absent", 'no profile named "absent"'],
  ["deliveries list --base-url localhost:8080", "http or https URL"],
  ["deliveries list --tenant=", "Pass --tenant, or set WEAVE_TENANT_ID."],
  ["deliveries list --environment=", "Pass --environment, or set WEAVE_ENVIRONMENT_ID."],
  ["events emit a.b --data {a:1}", "--data is not valid JSON"],
  ["subscriptions save --request absent.json", "absent.json cannot be read"],
  ["subscriptions save --request comma.json", "line 3, column 1"],
  ["subscriptions save --request utf16.json", "Save it as UTF-8"],
])("weave %s exits 2 and sends nothing", async (command, message) => {
  const before = api.requests.length;
  expect(await cli.run(command)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
  expect(api.requests).toHaveLength(before);
});

test.each([
  [404, "WV-NOT-FOUND", 1],
  [500, "WV-INTERNAL", 3],
])("a %i problem is printed safely, and as JSON on request", async (httpStatus, code, status) => {
  api.handler = answering(problem(httpStatus, code));
  const result = await cli.run("deliveries read d1 --output json");
  expect(result).toMatchObject({ status, stderr: `error: ${code}: No.\\u001b[2J\n  request id: r1\n` });
  expect(JSON.parse(result.stdout)).toEqual(problem(httpStatus, code));
});

test("a dropped connection exits 3", async () => {
  api.handler = (_, response) => void response.destroy();
  expect(await cli.run("deliveries retry d1")).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("No response"),
  });
});

test("a bulk command shows progress and, when it stops part-way, how to go on", async () => {
  api.handler = (request, response) => {
    const first = JSON.parse(request.text).cursor === undefined;
    answering(
      first ? { processed: 500, skipped: { closed: 2 }, next_cursor: "c1" } : problem(500, "WV-INTERNAL"),
    )(request, response);
  };
  const { status, stderr } = await cli.run("deliveries retry-all");
  expect(status).toBe(3);
  expect(stderr).toContain("500 processed, 2 skipped");
  expect(stderr).toContain("add --cursor c1");
});

test("help exits 0 and has an example", async () => {
  expect(await cli.run("events emit --help")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("weave events emit invoice.settled"),
  });
});
