import { type ReactNode, useState } from "react";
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

function ScopeForm(): ReactNode {
  const { scope, maySome } = useSession();
  const [tenant = "", currentProject = "", environment] = scope.split("/");
  const [project, setProject] = useState(currentProject);
  const options = { everyMs: false, enabled: maySome("project.manage") } as const;
  const projects = useRead(["projects"], (weave) => weave.listProjects({ limit: 100 }), options);
  const projectNames = projects.data?.items.map(({ name }) => name);
  const environments = useRead(
    ["environments", project],
    (weave) => weave.with({ project }).listEnvironments({ limit: 100 }),
    { ...options, enabled: projectNames?.includes(project) ?? false },
  );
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
        suggestions={projectNames}
        hint="One for each of your customers. A name or an id."
        required
      />
      <Field
        label="Environment"
        name="environment"
        defaultValue={environment}
        suggestions={environments.data?.items.map(({ name }) => name)}
        required
      />
    </DialogForm>
  );
}
