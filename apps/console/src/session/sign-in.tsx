import { WeaveApiError } from "@weave-outbox/sdk";
import type { FormEvent, ReactNode } from "react";
import logo from "../shell/logo.svg";
import { Field, valuesOf } from "../ui/form.tsx";
import { Callout } from "../ui/states.tsx";
import { type ScopePath, signIn } from "./credentials.ts";

function Doorway({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="doorway">
      <title>{title}</title>
      <div className="card stack">
        <img src={logo} alt="" width={40} height={40} />
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

function submit(event: FormEvent<HTMLFormElement>): void {
  event.preventDefault();
  const { scope = "", token = "" } = valuesOf(event.currentTarget);
  signIn(scope.split("/"), token);
}

export function SignIn({ scope, refusal }: { scope: ScopePath; refusal?: Error }): ReactNode {
  const isBadToken = refusal instanceof WeaveApiError && refusal.status === 401;
  return (
    <Doorway title="Sign in to Weave Outbox">
      {refusal && (
        <Callout tone="bad" alert>
          {isBadToken ? "That token is unknown, has expired or was revoked." : refusal.message}
        </Callout>
      )}
      <form className="stack" onSubmit={submit}>
        <Field
          label="API token"
          name="token"
          type="password"
          required
          hint="From weave bootstrap or weave tokens create. It is kept until this tab closes."
        />
        <Field
          label="Environment"
          name="scope"
          defaultValue={scope.join("/")}
          pattern="[^\/]+\/[^\/]+\/[^\/]+"
          required
          hint="As tenant/project/environment."
        />
        <button type="submit" className="primary">
          Sign in
        </button>
      </form>
    </Doorway>
  );
}

export function LinkRefused({ refusal }: { refusal: Error }): ReactNode {
  return (
    <Doorway title="This link does not open this page">
      <p role="alert">{refusal.message}</p>
      <p className="muted">Your subscriptions are not affected.</p>
    </Doorway>
  );
}
