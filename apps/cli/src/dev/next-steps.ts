import { existsSync } from "node:fs";
import path from "node:path";

// Variables that would lead a command away from the default profile.
const overrides = [
  "WEAVE_BASE_URL",
  "WEAVE_PROFILE",
  "WEAVE_ACCESS_TOKEN",
  "WEAVE_TENANT_ID",
  "WEAVE_PROJECT_ID",
  "WEAVE_ENVIRONMENT_ID",
];

export function nextSteps(profileIsDefault: boolean): string {
  const weave = commandName();
  const overridden = overrides.some((name) => process.env[name]);
  const profile = profileIsDefault && !overridden ? "" : " --profile dev";
  return `Next, in another terminal in this folder, send your own event to your own URL (https, or loopback):

  ${weave} subscriptions save --name my-app --url http://127.0.0.1:3000/webhooks --event-types '*'${profile}
  ${weave} events emit invoice.paid --data '{"id":"in_1"}'${profile}

See whether it was delivered:

  ${weave} deliveries list${profile}

If nothing is at that URL yet, this listens there, and prints each event that it verifies:

  ${weave} listen --subscription my-app${profile}

Ready. Press Ctrl-C to stop.`;
}

/** How a shell in this folder reaches the program. npm's additions to PATH are not in that shell. */
function commandName(): string {
  // Without a local link, npx would fetch some other package by that name.
  if (existsSync("node_modules/.bin/weave")) return "npx weave";
  const [, script = ""] = process.argv;
  const onPath = process.env.PATH?.split(path.delimiter).includes(path.dirname(script));
  if (onPath && path.basename(script) === "weave" && !process.env.npm_command) return "weave";
  return `node '${script.replaceAll("'", "'\\''")}'`;
}
