import type { InputOf, OutputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { useChange } from "../../session/requests.ts";
import { DialogForm } from "../../ui/dialog-form.tsx";
import { Field, type Values } from "../../ui/form.tsx";
import { keyNoun } from "../credential-wording.ts";
import { ShownSecrets } from "../shown-secrets.tsx";
import { readSections, Sections } from "./sections.tsx";

export function CreateForm(): ReactNode {
  const [location, navigate] = useLocation();
  const create = useChange(async (weave, values: Values) => {
    // Without `if_revision`, a name in use would point that subscription elsewhere.
    const request = { ...readSections(values), name: values.name, if_revision: 0 };
    const saved = await weave.saveSubscription(request as InputOf<"saveSubscription">);
    // The overview shows nothing of a subscription that has had no event.
    if (location === "/") navigate("/subscriptions");
    return saved;
  });
  return (
    <DialogForm change={create} submit="Create subscription" outcome={showSecret}>
      <Field
        label="Name"
        name="name"
        required
        placeholder="billing"
        hint="Letters, digits, dots, hyphens and underscores."
      />
      <Sections />
    </DialogForm>
  );
}

function showSecret(saved: OutputOf<"saveSubscription">): ReactNode {
  const { name, secret = "", format } = saved;
  const stored_at = saved.secret_changed_at ?? saved.created_at;
  return (
    <>
      <p>
        The subscription is enabled. Give its receiver this {keyNoun(saved)}, to verify each request's
        signature.
      </p>
      <ShownSecrets
        name={name}
        secrets={{ secret, format, stored_at, signs_from: stored_at, previous: [] }}
      />
    </>
  );
}
