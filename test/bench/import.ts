import { randomBytes } from "node:crypto";
import { explicitMode, openTerminal } from "../cli/terminal.ts";
import { now } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";

const count = 20_000;

/** Each line is a new customer: a project, an environment, and a subscription with a secret and a header. */
const lines = Array.from({ length: count }, (_, n) => ({
  project: `cus_${n}`,
  environment: "live",
  name: "main",
  url: `https://shop-${n}.customers.test/hooks`,
  event_types: ["invoice.*", "order.paid"],
  secret: `whsec_${randomBytes(24).toString("base64")}`,
  headers: { "X-Api-Key": randomBytes(12).toString("hex") },
}));

export default () =>
  withRig(({ withWeave }) =>
    withWeave(async (weave) => {
      const cli = openTerminal(explicitMode(weave.url, weave));
      async function importAll(what, result, entries) {
        cli.save("endpoints.jsonl", entries.map((entry) => JSON.stringify(entry)).join("\n"));
        const startedAt = now();
        const report = await cli.json("subscriptions import endpoints.jsonl");
        if (report[result] !== count) throw new Error(`${report[result]} of ${count} lines were ${result}`);
        judge(`Lines a second, ${what}`, (1000 * count) / (now() - startedAt), ">=", 2_000);
      }
      await importAll("all new", "created", lines);
      await importAll("imported again", "unchanged", lines);
      await importAll(
        "all changed",
        "updated",
        lines.map((line) => ({ ...line, timeout_seconds: 15 })),
      );
      cli.close();
    }),
  );
