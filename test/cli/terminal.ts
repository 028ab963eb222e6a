import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runWeave } from "../harness/index.ts";

/** A person at a shell, in an empty home folder. A command is split at spaces; further arguments are not. */
export function openTerminal(env = {}) {
  const home = mkdtempSync(join(tmpdir(), "weave-home-"));
  const run = (command, args = [], options = {}) =>
    runWeave([...command.split(" "), ...args], {
      cwd: home,
      stdin: options.stdin,
      env: { HOME: home, XDG_CONFIG_HOME: "", ...env, ...options.env },
    });
  return {
    home,
    run,
    /** The output of a command that must succeed. */
    async json(command, args = [], options = {}) {
      const { status, stdout, stderr } = await run(command, [...args, "--output", "json"], options);
      if (status !== 0) throw new Error(`weave ${command} exited ${status}: ${stderr}`);
      return JSON.parse(stdout);
    },
    save(name, content) {
      writeFileSync(
        join(home, name),
        content.constructor === Object ? JSON.stringify(content, null, 2) : content,
      );
    },
    close: () => rmSync(home, { recursive: true }),
  };
}

export function explicitMode(url, tenant) {
  return {
    WEAVE_BASE_URL: url,
    WEAVE_TENANT_ID: tenant.tenant_id,
    WEAVE_PROJECT_ID: tenant.project_id,
    WEAVE_ENVIRONMENT_ID: tenant.environment_id,
    WEAVE_ACCESS_TOKEN: tenant.token,
  };
}

/** A tenant of its own, and a terminal that is pointed at it until the test ends. */
export async function openWorkspace(installation, onTestFinished) {
  const tenant = await installation.newTenant();
  const cli = openTerminal(explicitMode(installation.url, tenant));
  onTestFinished(cli.close);
  return { tenant, cli };
}
