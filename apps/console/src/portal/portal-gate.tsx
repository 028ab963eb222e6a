import { QueryClientProvider } from "@tanstack/react-query";
import { WeaveApiError } from "@weave-outbox/sdk";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import { Router } from "wouter";
import { clientFor } from "../session/credentials.ts";
import { openSession, type Session, SessionContext } from "../session/session.ts";
import { createQueryClient } from "../session/session-gate.tsx";
import { Loading } from "../ui/states.tsx";
import { appearance, Brand } from "./appearance.tsx";
import { forgetLinkToken, rememberedWayBack, rememberWayBack } from "./link-storage.ts";
import { portalBase, portalScope } from "./place.ts";
import { LeaveContext, WayBack } from "./portal-account.tsx";

/** Shows its children only while the link is good. Otherwise it offers a way on, and never a sign-in. */
export function PortalGate({ token, children }: { token: string | null; children: ReactNode }): ReactNode {
  const [session, setSession] = useState<Session>();
  const [failure, setFailure] = useState<Error>();
  const [hasLeft, setLeft] = useState(false);
  const [queries] = useState(() => createQueryClient(setFailure));

  const open = useCallback(async () => {
    if (!token) return;
    setFailure(undefined);
    try {
      const weave = clientFor(portalScope.map(decodeURIComponent), token);
      const answer = await weave.readSession();
      rememberWayBack(answer.portal_link?.return_url ?? null);
      setSession(openSession(weave, answer));
    } catch (error) {
      setFailure(error as Error);
    }
  }, [token]);
  useEffect(() => void open(), [open]);

  function leave(): void {
    forgetLinkToken();
    setLeft(true);
  }

  const wayBack = session?.portal_link?.return_url ?? rememberedWayBack();
  const origin = appearance.name ?? "the site that sent you here";
  const doorway = (title: string, text: string, retry?: () => void): ReactNode => (
    <Doorway {...{ title, text, retry, wayBack }} />
  );
  if (hasLeft) return doorway("You have signed out", `To come back, open your webhooks from ${origin}.`);
  if (!token) return doorway("This page needs a new link", `Open your webhooks again from ${origin}.`);
  if (failure instanceof WeaveApiError && [401, 403].includes(failure.status)) {
    return doorway("This link does not open this page", failure.message);
  }
  if (failure) return doorway("Your webhooks could not be loaded", "This is usually brief.", open);
  if (!session) return <Loading />;
  return (
    <SessionContext value={session}>
      <LeaveContext value={leave}>
        <QueryClientProvider client={queries}>
          <Router base={portalBase}>{children}</Router>
        </QueryClientProvider>
      </LeaveContext>
    </SessionContext>
  );
}

interface DoorwayProps {
  title: string;
  text: string;
  wayBack: string | null;
  retry?: () => void;
}

function Doorway({ title, text, wayBack, retry }: DoorwayProps): ReactNode {
  return (
    <main className="doorway">
      <title>{title}</title>
      <div className="card stack">
        <Brand />
        <h1>{title}</h1>
        <p role="alert">{text}</p>
        <p className="muted">Your subscriptions are not affected.</p>
        {retry && (
          <button type="button" className="primary" onClick={retry}>
            Try again
          </button>
        )}
        {wayBack && <WayBack url={wayBack} />}
      </div>
    </main>
  );
}
