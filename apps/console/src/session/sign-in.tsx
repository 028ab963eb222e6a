import { sessionBearer } from "@weave-outbox/core/authority";
import { WeaveApiError } from "@weave-outbox/sdk";
import { type FormEvent, type ReactNode, useEffect, useState } from "react";
import logo from "../shell/logo.svg";
import { Field, valuesOf } from "../ui/form.tsx";
import { Callout } from "../ui/states.tsx";
import { type ScopePath, signIn } from "./credentials.ts";
import { providerRefusal, readProviderStatus, signInWithProvider } from "./provider.ts";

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

interface Props {
  scope: ScopePath;
  /** The one that was refused, if any. */
  token: string | null;
  refusal?: Error;
}

export function SignIn({ scope, token, refusal }: Props): ReactNode {
  const [hasProvider, setHasProvider] = useState(false);
  useEffect(() => {
    readProviderStatus().then(
      ({ enabled, signed_in }) => {
        // A new tab has no token yet, but shares the browser's session.
        if (signed_in && !token && !providerRefusal) signIn(scope, sessionBearer);
        else setHasProvider(enabled);
      },
      () => setHasProvider(false),
    );
  }, [scope, token]);

  const isBadToken = token !== sessionBearer && refusal instanceof WeaveApiError && refusal.status === 401;
  const fault = isBadToken ? "That token is unknown, has expired or was revoked." : refusal?.message;
  return (
    <Doorway title="Sign in to Weave Outbox">
      {(providerRefusal ?? fault) && (
        <Callout tone="bad" alert>
          {providerRefusal ?? fault}
        </Callout>
      )}
      {hasProvider && (
        <>
          <button type="button" className="primary" onClick={() => signInWithProvider(scope)}>
            Sign in with your organization
          </button>
          <p className="muted">Or use a token.</p>
        </>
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
        <button type="submit" className={hasProvider ? undefined : "primary"}>
          Sign in
        </button>
      </form>
    </Doorway>
  );
}
