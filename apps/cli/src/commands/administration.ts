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
      summary: `Create the ${kind}, or show the one with this name`,
      operation: create,
      fields: [field("[name]", "any text without a slash")],
      examples: ["NAME"],
    },
    list(listAll, `List ${kind}s`, "id name created_at", { fields: filters }),
  ];
}

function deletion(kind: "project" | "environment", operation: OperationName): RemoteCommand {
  const summary = `Stop the ${kind}'s sends and purge its data, for good`;
  return { name: "delete", summary, operation, mustName: kind, examples: [`--${kind} NAME`] };
}

export const tenants: Family = {
  name: "tenants",
  summary: "Manage tenants",
  commands: scopeCommands("tenant", "createTenant", "listTenants"),
};

export const projects: Family = {
  name: "projects",
  summary: "Manage a tenant's projects",
  commands: [
    ...scopeCommands("project", "createProject", "listProjects", [
      field("--search <text>", "only names that start with this, in any case"),
    ]),
    deletion("project", "deleteProject"),
  ],
};

export const environments: Family = {
  name: "environments",
  summary: "Manage a project's environments",
  commands: [
    ...scopeCommands("environment", "createEnvironment", "listEnvironments"),
    deletion("environment", "deleteEnvironment"),
  ],
};

// biome-ignore format: a table
export const operationalEvents: Family = {
  name: "operational-events",
  summary: "Choose where a tenant's weave.* events go",
  commands: [
    { name: "read", summary: "Show where they go", operation: "readOperationalEvents", examples: [""] },
    {
      name: "set", summary: "Emit them in one environment", operation: "setOperationalEvents",
      fields: [
        field("--project <project>", "that environment's project", "text", "scope.project"),
        field("--environment <environment>", "that environment", "text", "scope.environment"),
      ],
      examples: ["--project internal --environment alerts"],
    },
    { name: "clear", summary: "Stop emitting them", operation: "setOperationalEvents", body: { scope: null }, examples: [""] },
  ],
};

// biome-ignore format: a table
export const dispatch: Family = {
  name: "dispatch",
  summary: "Stop and start all sending",
  commands: [
    { name: "status", summary: "Show whether all sending is paused", operation: "readDispatch", examples: [""] },
    { name: "pause", summary: "Stop all sending; deliveries still accrue", operation: "pauseDispatch", examples: [""] },
    { name: "resume", summary: "Start all sending again", operation: "resumeDispatch", examples: [""] },
  ],
};
