import { MutationCache, QueryCache, QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { WeaveApiError } from "@weave-outbox/sdk";
import { type ReactNode, useEffect, useState } from "react";
import { Router } from "wouter";
import { baseOf, clientFor, type ScopePath } from "./credentials.ts";
import { openSession, type Session, SessionContext } from "./session.ts";
import { SignIn } from "./sign-in.tsx";

interface Props {
  scope: ScopePath;
  token: string | null;
  children: ReactNode;
}

/** Shows its children only while the token is good. */
export function SessionGate({ scope, token, children }: Props): ReactNode {
  const [session, setSession] = useState<Session>();
  const [refusal, setRefusal] = useState<Error>();
  const [queries] = useState(() => createQueryClient(setRefusal));

  useEffect(() => {
    if (!token) return;
    const weave = clientFor(scope, token);
    const open = async (): Promise<void> => setSession(openSession(weave, await weave.readSession()));
    open().catch(setRefusal);
  }, [scope, token]);

  if (refusal || !token) return <SignIn scope={scope} refusal={refusal} token={token} />;
  if (!session)
    return (
      <p className="doorway muted" role="status">
        Signing in…
      </p>
    );
  return (
    <SessionContext value={session}>
      <QueryClientProvider client={queries}>
        <Router base={baseOf(scope)}>{children}</Router>
      </QueryClientProvider>
    </SessionContext>
  );
}

export function createQueryClient(onSignedOut: (error: Error) => void): QueryClient {
  const onError = (error: Error): void => {
    if (error instanceof WeaveApiError && error.status === 401) onSignedOut(error);
  };
  return new QueryClient({
    queryCache: new QueryCache({ onError }),
    mutationCache: new MutationCache({ onError }),
    // A browser that believes it is offline can still reach loopback.
    defaultOptions: {
      queries: { retry: false, networkMode: "always", refetchOnWindowFocus: false },
      mutations: { networkMode: "always" },
    },
  });
}
