import { scopeNameSchema } from "@weave-outbox/core";
import { loadSettings } from "@weave-outbox/runtime";
import { bootstrap, migrate } from "@weave-outbox/store";
import { UsageError } from "../failure.ts";

export async function runMigrate(): Promise<void> {
  await migrate(loadSettings(process.env).databaseUrl, { report: console.log });
  console.log("The schema is up to date.");
}

export async function runBootstrap({ scope, output }: { scope: string; output: string }): Promise<void> {
  const [tenant, project, environment, ...extra] = scope
    .split("/")
    .map((name) => scopeNameSchema.safeParse(name).data);
  if (!tenant || !project || !environment || extra.length > 0) {
    throw new UsageError("--scope takes three names, such as acme/shop/live.");
  }
  const made = await bootstrap(loadSettings(process.env).databaseUrl, { tenant, project, environment });
  const lines = Object.entries(made).map(([field, value]) => `${field.padEnd(16)}${value}`);
  console.log(
    output === "json"
      ? JSON.stringify(made)
      : `${lines.join("\n")}\n\nKeep the token: it is not shown again.`,
  );
}
