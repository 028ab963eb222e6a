import { type ReactNode, useState } from "react";
import type { Customer } from "../home/bulk-buttons.tsx";
import { openScope } from "../session/credentials.ts";
import { useChange, useRead } from "../session/requests.ts";
import { useSession } from "../session/session.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { DialogForm } from "../ui/dialog-form.tsx";
import { Field } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";

export function ScopeSwitcher(): ReactNode {
  const [tenant, project, environment] = useSession().scope.split("/");
  const label = (
    <>
      <span className="scope-names">
        <small>{tenant}</small>
        <span>
          {project} / {environment}
        </span>
      </span>
      <Icon name="switch" />
    </>
  );
  return (
    <DialogButton label={label} title="Switch environment" className="scope">
      <ScopeForm />
    </DialogButton>
  );
}

function useProjects(search: string | undefined): Customer[] | undefined {
  return useRead(["projects", search], (weave) => weave.listProjects({ search }), { everyMs: false }).data
    ?.items;
}

function ScopeForm(): ReactNode {
  const { scope } = useSession();
  const [tenant = "", currentProject = "", environment] = scope.split("/");
  const [project, setProject] = useState(currentProject);
  // The project that is open would narrow the suggestions to itself.
  const search = (project !== currentProject && project.trim()) || undefined;
  const suggested = useProjects(search);
  const chosen = useProjects(project.trim() || undefined)?.find(({ name }) => name === project.trim());
  const open = useChange(async (weave, values: Record<string, string>) =>
    openScope((await weave.with(values).readSession()).scope.split("/")),
  );
  return (
    <DialogForm change={open} submit="Open">
      <Field label="Tenant" name="tenant" defaultValue={tenant} required />
      <Field
        label="Project"
        name="project"
        value={project}
        onChange={(event) => setProject(event.target.value)}
        suggestions={suggested?.map(({ name }) => name)}
        hint="One for each of your customers. A name or an id."
        required
      />
      <Field
        label="Environment"
        name="environment"
        defaultValue={environment}
        suggestions={chosen?.environments.map(({ name }) => name)}
        required
      />
    </DialogForm>
  );
}
