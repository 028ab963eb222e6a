import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { freePort } from "@weave-outbox/local-postgres";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse, stringify } from "yaml";
import { eventually, startInstallation, startReceiver } from "../harness/index.ts";
import { inRepository, requireProgram, run, startServer, testFolder } from "./programs.ts";

vi.setConfig({ testTimeout: 120_000 });

const read = (file) => readFileSync(inRepository(file), "utf8");
const { rules } = parse(read("deploy/prometheus/alerts.yml")).groups[0];
const dashboard = JSON.parse(read("deploy/grafana/delivery-health.json"));

/** The shipped alerts with their waits cut to a second, over the given processes. */
async function startPrometheus(program, processes) {
  const folder = testFolder();
  const port = await freePort();
  const hurried = rules.map((rule) => ({ ...rule, for: "1s" }));
  const targets = processes.map(({ metricsUrl }) => new URL(metricsUrl).host);
  const config = {
    global: { scrape_interval: "1s", evaluation_interval: "1s" },
    rule_files: ["alerts.yml"],
    scrape_configs: [{ job_name: "weave", static_configs: [{ targets }] }],
  };
  writeFileSync(path.join(folder, "alerts.yml"), stringify({ groups: [{ name: "weave", rules: hurried }] }));
  writeFileSync(path.join(folder, "prometheus.yml"), stringify(config));
  const flags = [
    "--config.file=prometheus.yml",
    "--storage.tsdb.path=data",
    `--web.listen-address=127.0.0.1:${port}`,
  ];
  await startServer(program, flags, port, { cwd: folder });
  return async (query) => {
    const response = await fetch(`http://127.0.0.1:${port}/api/v1/query?${new URLSearchParams({ query })}`);
    const { data, error } = await response.json();
    if (error) throw new Error(`${query}: ${error}`);
    return data.result.map(({ metric, value }) => ({ ...metric, value: Number(value[1]) }));
  };
}

/** Events for a receiver that acknowledges, one that refuses and one that hangs up, until the test ends. */
async function startMixedTraffic(weave) {
  const handlers = [() => 204, () => 500, (_, response) => void response.destroy()];
  for (const handler of handlers) {
    const receiver = await startReceiver(handler);
    onTestFinished(receiver.stop);
    await weave.subscribeByUrl(receiver, { retry: { delays_seconds: [1] } });
  }
  let flowing = true;
  const traffic = eventually(
    async () => {
      await weave.emit();
      await weave.request("POST", `${weave.E}/events`, { type: "not, a type" });
      return !flowing;
    },
    { intervalMs: 100, timeoutMs: 120_000 },
  );
  onTestFinished(() => {
    flowing = false;
    return traffic;
  });
}

test("every alert has a runbook entry and a promtool test", () => {
  const names = rules.map(({ alert }) => alert);
  expect(read("docs/runbook.md").match(/(?<=^## )Weave\w+$/gm)).toEqual(names);
  expect(rules.map(({ annotations }) => annotations.runbook)).toEqual(
    names.map((name) => `docs/runbook.md#${name.toLowerCase()}`),
  );
  expect(read("deploy/prometheus/alerts.test.yml").match(/(?<=alertname=")\w+/g)).toEqual(names);
});

test("promtool accepts the configuration and passes the alerts' tests", async (context) => {
  const promtool = requireProgram(context, "promtool");
  const options = { cwd: inRepository("deploy/prometheus") };
  const checked = await run(promtool, ["check", "config", "prometheus.yml"], options);
  expect(checked.stdout).toContain(`${rules.length} rules found`);
  const tested = await run(promtool, ["test", "rules", "alerts.test.yml"], options);
  expect(tested.stdout).toContain("SUCCESS");
});

test("Prometheus answers every dashboard query, and alerts when the dispatcher stops", async (context) => {
  const program = requireProgram(context, "prometheus");
  const weave = await startInstallation();
  onTestFinished(weave.stop);
  const query = await startPrometheus(program, [weave.api, weave.dispatcher]);
  const firing = async () => (await query('ALERTS{alertstate="firing"}')).map(({ alertname }) => alertname);
  await startMixedTraffic(weave);

  const panelQueries = dashboard.panels
    .flatMap(({ targets = [] }) => targets)
    .map(({ expr }) => expr.replaceAll("$job", "weave").replaceAll("$__rate_interval", "30s"));
  const metricsOfAlerts = rules.flatMap(({ expr }) => expr.match(/weave_\w+/g));
  for (const expression of [...panelQueries, ...metricsOfAlerts]) {
    await eventually(
      async () => {
        const values = (await query(expression)).map(({ value }) => value);
        expect(values.filter(Number.isFinite), expression).not.toEqual([]);
      },
      { intervalMs: 200 },
    );
  }
  await eventually(async () => expect(await firing()).toContain("WeaveIncidentsOpen"));
  expect(await firing()).not.toContain("WeaveNoDispatcher");

  await weave.dispatcher.stop();
  await eventually(async () => expect(await firing()).toContain("WeaveNoDispatcher"), { intervalMs: 200 });
  const [backlog] = await query("weave_backlog");
  expect(backlog.instance).toBe(new URL(weave.api.metricsUrl).host);
  expect(backlog.value).toBeGreaterThan(0);
});
