import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { weaveBin } from "../harness/processes.ts";
import { medians, now } from "./rig/figures.ts";
import { compare } from "./rig/report.ts";
import { withRig } from "./rig/rig.ts";

export default () =>
  withRig(({ withWeave, receiver }) =>
    withWeave(async (weave) => {
      await weave.subscribe(receiver);
      await weave.emitMany(1_000);
      const env = {
        WEAVE_BASE_URL: weave.url,
        WEAVE_ACCESS_TOKEN: weave.token,
        WEAVE_TENANT_ID: weave.tenant_id,
        WEAVE_PROJECT_ID: weave.project_id,
        WEAVE_ENVIRONMENT_ID: weave.environment_id,
      };
      const timed =
        (...args) =>
        async () => {
          const startedAt = now();
          await promisify(execFile)(process.execPath, args, { env });
          return { ms: now() - startedAt };
        };
      const { node, help, list } = await medians(15, {
        node: timed("-e", "0"),
        help: timed(weaveBin, "--help"),
        list: timed(weaveBin, "deliveries", "list"),
      });
      compare("`weave --help`", help.ms, " ms", ["`node -e 0`", node.ms]);
      compare("`weave deliveries list`", list.ms, " ms", ["`node -e 0`", node.ms]);
    }),
  );
