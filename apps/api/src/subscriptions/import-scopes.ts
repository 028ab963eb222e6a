import {
  createScopes,
  type EnvironmentScope,
  type FoundScope,
  type NewScope,
  type Transaction,
  writeAudit,
} from "@weave-outbox/store";
import type { Call } from "../call.ts";

/** Gives ids to the projects and environments that an import lacks, and makes those that a good line needs. */
export class ImportScopes {
  readonly #call: Call;
  readonly #newId: () => string;
  readonly #projects = new Map<string, NewScope>();
  readonly #environments = new Map<string, NewScope & { project_id: string }>();

  constructor(call: Call, newId: () => string) {
    this.#call = call;
    this.#newId = newId;
  }

  scopeFor(names: { project: string; environment: string }, found: FoundScope): EnvironmentScope {
    const { tenantId } = this.#call.scope;
    const projectId = found.projectId ?? this.#plannedProject(names.project);
    const environmentId = found.environmentId ?? this.#plannedEnvironment(projectId, names.environment);
    return { tenantId, projectId, environmentId };
  }

  async create(tx: Transaction, used: { project_id: string; environment_id: string }[]): Promise<void> {
    const call = this.#call;
    const needed = new Set(used.flatMap(({ project_id, environment_id }) => [project_id, environment_id]));
    const projects = [...this.#projects.values()].filter(({ id }) => needed.has(id));
    const environments = [...this.#environments.values()].filter(({ id }) => needed.has(id));
    await createScopes(tx, projects, environments);
    await writeAudit(
      tx,
      ...projects.map(({ id, name }) => call.auditRecord("project.create", id, { name })),
      ...environments.map(({ id, name, project_id: projectId }) =>
        call.auditRecord("environment.create", id, { name }, { ...call.scope, projectId }),
      ),
    );
  }

  #plannedProject(name: string): string {
    this.#call.require("scope.create");
    const project = this.#projects.get(name) ?? {
      tenant_id: this.#call.scope.tenantId,
      id: this.#newId(),
      name,
    };
    this.#projects.set(name, project);
    return project.id;
  }

  #plannedEnvironment(projectId: string, name: string): string {
    const { scope } = this.#call;
    this.#call.require("scope.create", [], { ...scope, projectId });
    const path = `${projectId}/${name}`;
    const environment = this.#environments.get(path) ?? {
      tenant_id: scope.tenantId,
      project_id: projectId,
      id: this.#newId(),
      name,
    };
    this.#environments.set(path, environment);
    return environment.id;
  }
}
