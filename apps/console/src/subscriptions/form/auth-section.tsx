import { type ReactNode, useState } from "react";
import type { Subscription } from "../../session/session.ts";
import { Field, Select, type Values } from "../../ui/form.tsx";
import { signings } from "../credential-wording.ts";
import type { FormSection, SectionProps, Settings } from "./section.ts";

type Auth = NonNullable<Subscription["auth"]>;

const fieldsByType = {
  basic: { shown: ["username"], secret: "password" },
  oauth2: {
    shown: ["token_url", "client_id", "scope", "audience", "client_auth_method"],
    secret: "client_secret",
  },
};

function SecretField({ label, name, isSaved }: { label: string; name: string; isSaved: boolean }): ReactNode {
  return (
    <Field
      label={label}
      name={name}
      type="password"
      autoComplete="new-password"
      placeholder={isSaved ? "Unchanged" : undefined}
      hint="Stored encrypted, and never shown again. Enter it again if you change the server that it goes to."
    />
  );
}

function BasicFields({ saved }: { saved?: Extract<Auth, { type: "basic" }> }): ReactNode {
  return (
    <>
      <Field
        label="User name"
        name="auth.username"
        defaultValue={saved?.username ?? ""}
        placeholder={saved?.username === null ? "Unchanged" : undefined}
      />
      <SecretField label="Password" name="auth.password" isSaved={saved !== undefined} />
    </>
  );
}

function OAuth2Fields({ saved }: { saved?: Extract<Auth, { type: "oauth2" }> }): ReactNode {
  return (
    <>
      <Field
        label="Token URL"
        name="auth.token_url"
        type="url"
        required
        title="must be a whole address, such as https://login.example.com/token"
        defaultValue={saved?.token_url}
      />
      <Field label="Client id" name="auth.client_id" required defaultValue={saved?.client_id} />
      <SecretField label="Client secret" name="auth.client_secret" isSaved={saved !== undefined} />
      <div className="pair">
        <Field label="Scopes" name="auth.scope" defaultValue={saved?.scope ?? ""} placeholder="Optional" />
        <Field
          label="Audience"
          name="auth.audience"
          defaultValue={saved?.audience ?? ""}
          placeholder="Optional"
        />
      </div>
      <Select
        label="Send the client secret"
        name="auth.client_auth_method"
        defaultValue={saved?.client_auth_method}
        options={[
          ["client_secret_basic", "In a header"],
          ["client_secret_post", "In the form"],
        ]}
      />
    </>
  );
}

function Fields({ current }: SectionProps): ReactNode {
  const saved = current?.auth;
  const [type, setType] = useState<string>(saved?.type ?? "");
  return (
    <>
      <Select
        label="Authentication"
        name="auth"
        value={type}
        onChange={(event) => setType(event.target.value)}
        options={[
          ["", "None"],
          ["basic", "User name and password"],
          ["oauth2", "OAuth2 client credentials"],
        ]}
      />
      {type === "basic" && <BasicFields saved={saved?.type === type ? saved : undefined} />}
      {type === "oauth2" && <OAuth2Fields saved={saved?.type === type ? saved : undefined} />}
      <Select
        label="Signing"
        name="signing"
        defaultValue={current?.signing}
        options={Object.entries(signings)}
        hint={
          current
            ? "After a change, the earlier secret also signs for a day. Give the receiver the new one from this page."
            : "A public key does not work with the Plain or Weave format."
        }
      />
    </>
  );
}

function readAuth(values: Values, saved: Subscription["auth"] | undefined): Settings["auth"] {
  const type = values.auth as Auth["type"] | "";
  if (!type) return null;
  const { shown, secret } = fieldsByType[type];
  const isNew = saved?.type !== type;
  const typed = [...shown, secret].flatMap((field) => {
    const text = values[`auth.${field}`] ?? "";
    if (!isNew && text === (Reflect.get(saved, field) ?? "").trim()) return [];
    return [[field, text || (["scope", "audience"].includes(field) ? null : "")]];
  });
  return typed.length > 0 ? { type, ...Object.fromEntries(typed) } : undefined;
}

export const authSection: FormSection = {
  fold: "Authentication and signing",
  byUrlOnly: true,
  Fields,
  read: (values, current) => ({
    auth: readAuth(values, current?.auth),
    signing: values.signing as Subscription["signing"],
  }),
};
