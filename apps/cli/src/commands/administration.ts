import type { OperationName } from "@weave-outbox/sdk";
import { type Family, type Field, field, list, type RemoteCommand } from "./definition.ts";

function scopeCommands(
  kind: string,
  create: OperationName,
  listAll: OperationName,
  filters: Field[] = [],
): RemoteCommand[] {
  return [
    {
      name: "create",
      summary: `Create the ${kind}, or show it if the name already exists`,
      operation: create,
      fields: [field("[name]", "any text without a slash")],
      examples: ["NAME"],
    },
    list(listAll, `List ${kind}s`, "id name created_at", { fields: filters }),
  ];
}

function deletion(kind: "project" | "environment", operation: OperationName): RemoteCommand {
  const summary = `Permanently delete the ${kind} and its data, and stop its deliveries`;
  return { name: "delete", summary, operation, mustName: kind, examples: [`--${kind} NAME`] };
}

export const tenants: Family = {
  name: "tenants",
  summary: "Manage tenants, the top level of a scope",
  commands: scopeCommands("tenant", "createTenant", "listTenants"),
};

export const projects: Family = {
  name: "projects",
  summary: "Manage a tenant's projects, typically one for each customer",
  commands: [
    ...scopeCommands("project", "createProject", "listProjects", [
      field("--search <text>", "only names that start with this text, ignoring case"),
    ]),
    deletion("project", "deleteProject"),
  ],
};

export const environments: Family = {
  name: "environments",
  summary: "Manage a project's environments, such as live and test",
  commands: [
    ...scopeCommands("environment", "createEnvironment", "listEnvironments"),
    deletion("environment", "deleteEnvironment"),
  ],
};

// biome-ignore format: a table
export const operationalEvents: Family = {
  name: "operational-events",
  summary: "Choose where Weave reports failing subscriptions, as weave.* events",
  commands: [
    { name: "read", summary: "Show which environment receives the tenant's operational events", operation: "readOperationalEvents", examples: [""] },
    {
      name: "set", summary: "Emit the tenant's operational events in one environment", operation: "setOperationalEvents",
      fields: [
        field("--project <project>", "the project that contains the environment", "text", "scope.project"),
        field("--environment <environment>", "the environment to emit them in", "text", "scope.environment"),
      ],
      examples: ["--project internal --environment alerts"],
    },
    { name: "clear", summary: "Stop emitting operational events", operation: "setOperationalEvents", body: { scope: null }, examples: [""] },
  ],
};

// biome-ignore format: a table
export const dispatch: Family = {
  name: "dispatch",
  summary: "Pause and resume sending for the whole installation",
  commands: [
    { name: "status", summary: "Show whether all sending is paused", operation: "readDispatch", examples: [""] },
    { name: "pause", summary: "Pause all sending; new events are still accepted, and wait", operation: "pauseDispatch", examples: [""] },
    { name: "resume", summary: "Resume all sending", operation: "resumeDispatch", examples: [""] },
  ],
};
