import { portalTokenPrefix, sessionBearer } from "@weave-outbox/core/authority";
import { createClient, type WeaveClient } from "@weave-outbox/sdk";
import { announce } from "../ui/notices.tsx";
import { consolePath, mountPath, segmentsInAddress } from "./mount.ts";
import { endProviderSession } from "./provider.ts";

/** Tenant, project and environment, by ids or names. */
export type ScopePath = string[];

// The token lasts as long as the tab, so a customer's portal and an operator's console can be open at once.
const tokenKey = `weave.token${mountPath}`;
const scopeKey = `weave.scope${mountPath}`;

/** Leads to the first page that suits the grants, once they are known. */
export const startPage = "start";

export function baseOf(scope: ScopePath): string {
  return `${consolePath}/${scope.map(encodeURIComponent).join("/")}`;
}

/** Reads the scope from the address, and moves a token out of it, so that it is not bookmarked or shared. */
export function adoptAddress(): { scope: ScopePath; token: string | null } {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) sessionStorage.setItem(tokenKey, given);

  const named = segmentsInAddress().filter(Boolean).slice(0, 3).map(decodeURIComponent);
  const isNamed = named.length === 3;
  const scope = isNamed ? named : (sessionStorage.getItem(scopeKey) ?? "default/default/default").split("/");
  sessionStorage.setItem(scopeKey, scope.join("/"));
  const page = isNamed ? segmentsInAddress().slice(3).join("/") : startPage;
  history.replaceState(history.state, "", `${baseOf(scope)}/${page}${location.search}`);
  return { scope, token: sessionStorage.getItem(tokenKey) };
}

export function clientFor([tenant, project, environment]: ScopePath, token: string): WeaveClient {
  // Pages poll, and people press again: a silent retry would only delay the news of a fault.
  return createClient({
    baseUrl: location.origin + mountPath,
    token,
    tenant,
    project,
    environment,
    maxRetries: 0,
  });
}

/** Stays on the same page if the scope is the same, so that a shared address survives signing in. */
export function signIn(scope: ScopePath, token: string): void {
  sessionStorage.setItem(tokenKey, token);
  if (location.pathname.startsWith(`${baseOf(scope)}/`)) location.reload();
  else openScope(scope, startPage);
}

export function openScope(scope: ScopePath, page = ""): void {
  location.assign(`${baseOf(scope)}/${page}`);
}

export async function signOut(): Promise<void> {
  const token = sessionStorage.getItem(tokenKey);
  // Even in a tab that has a token, since the page would otherwise come back signed in by the session.
  const hasEnded = token?.startsWith(portalTokenPrefix) || (await endProviderSession());
  if (!hasEnded && token === sessionBearer) {
    announce("You are still signed in, because the server did not respond. Try again.", true);
    return;
  }
  sessionStorage.removeItem(tokenKey);
  location.reload();
}
