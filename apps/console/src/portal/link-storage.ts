// By scope, since one tab can show several customers' portals, and the operator's console as well.
import { portalTokenPrefix } from "@weave-outbox/core/authority";
import { recall, remember } from "../ui/storage.ts";
import { appearance } from "./appearance.tsx";
import { portalBase } from "./place.ts";

const tokenKey = `weave.link:${portalBase}`;
const wayBackKey = `weave.return:${portalBase}`;

export function linkTokenInAddress(): string | null {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  return token?.startsWith(portalTokenPrefix) ? token : null;
}

/** Moves the token out of the address, so that it is not bookmarked or shared. It lasts as long as the tab. */
export function adoptLinkToken(): string | null {
  const given = linkTokenInAddress();
  if (given) remember("sessionStorage", tokenKey, given);
  history.replaceState(history.state, "", location.pathname + location.search);
  return given ?? recall("sessionStorage", tokenKey);
}

export function forgetLinkToken(): void {
  remember("sessionStorage", tokenKey, null);
}

/** Kept beyond the tab, since a new tab has no link to ask. */
export function rememberWayBack(url: string | null): void {
  remember("localStorage", wayBackKey, url);
}

export function rememberedWayBack(): string | null {
  return recall("localStorage", wayBackKey) ?? appearance.return_url ?? null;
}
