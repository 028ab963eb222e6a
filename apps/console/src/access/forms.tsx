import { type Role, roleCapabilities, roles } from "@weave-outbox/core/authority";
import { type ReactNode, useState } from "react";
import { useChange } from "../session/requests.ts";
import { Copyable } from "../ui/copy.tsx";
import { DialogForm } from "../ui/dialog-form.tsx";
import { Field, listOf, Select, type Values } from "../ui/form.tsx";
import { at, type Level } from "./level.ts";

const scopeOf = (values: Values): { project?: string; environment?: string } => ({
  project: values.scope || undefined,
  environment: values.environment || undefined,
});

function ScopeFields({ hint }: { hint: string }): ReactNode {
  return (
    <>
      <Field label="Project" name="scope" hint={hint} />
      <Field label="Environment" name="environment" hint="Leave it empty for all of the project." />
    </>
  );
}

export function PrincipalForm({ level, kind }: { level: Level; kind: "member" | "group" }): ReactNode {
  const create = useChange((weave, values: Values) =>
    at(level, weave).createPrincipal({ name: values.name ?? "", kind, scope: scopeOf(values) }),
  );
  const hint =
    kind === "group" ? "Exactly as your identity provider sends it, capitals included." : undefined;
  return (
    <DialogForm change={create} submit="Add" done="Added. It can do nothing until it is granted a role.">
      <Field label="Name" name="name" required hint={hint} />
      {level === "tenant" && (
        <ScopeFields hint="It can never hold a grant outside this. Leave it empty for the whole tenant." />
      )}
    </DialogForm>
  );
}

export function GrantForm({
  principalId,
  mayGrantPlatform,
}: {
  principalId: string;
  mayGrantPlatform: boolean;
}): ReactNode {
  const [role, setRole] = useState<Role>("viewer");
  const level = role === "platform_admin" ? "platform" : "tenant";
  const create = useChange((weave, values: Values) =>
    at(level, weave).createGrant({
      principal_id: principalId,
      role,
      scope: scopeOf(values),
      resources: listOf(values.resources),
    }),
  );
  const offered = roles.filter((one) => one !== "platform_admin" || mayGrantPlatform);
  return (
    <DialogForm change={create} submit="Grant" done="Granted.">
      <Select
        label="Role"
        name="role"
        value={role}
        onChange={(event) => setRole(event.target.value as Role)}
        options={offered.map((one) => [one, one])}
        hint={`Gives ${roleCapabilities[role].join(", ")}.`}
      />
      {level === "tenant" && (
        <>
          <ScopeFields hint="Leave it empty for the whole tenant." />
          <Field
            label="Resources"
            name="resources"
            hint="Names or ids, such as a subscription's. Leave it empty for all."
          />
        </>
      )}
    </DialogForm>
  );
}

export function TokenForm({ level, principalId }: { level: Level; principalId: string }): ReactNode {
  const create = useChange((weave, { name, days }: Values) =>
    at(level, weave).createToken({
      principal_id: principalId,
      name: name || undefined,
      expires_at: days ? new Date(Date.now() + Number(days) * 86_400_000).toISOString() : undefined,
    }),
  );
  const showToken = ({ token }: { token: string }): ReactNode => (
    <>
      <p>Store this token now. It is shown only this once.</p>
      <div className="well">
        <Copyable text={token} what="token" />
      </div>
    </>
  );
  return (
    <DialogForm change={create} submit="Issue token" outcome={showToken}>
      <Field label="Name" name="name" hint="What it is for." />
      <Select
        label="Lasts"
        name="days"
        options={[
          ["90", "90 days"],
          ["365", "A year"],
          ["", "Until it is revoked"],
        ]}
      />
    </DialogForm>
  );
}
