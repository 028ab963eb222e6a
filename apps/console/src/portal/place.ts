import { consolePath, segmentsInAddress } from "../session/mount.ts";

// Whether this page is a customer's portal. That is decided by its address, so it holds before there is a token.
const segments = segmentsInAddress();

export const isFramed = window.top !== window;

/** Only the portal may be framed, however the address was spelled. */
export const isPortal = segments[3] === "portal" || isFramed;

export const portalScope = segments.slice(0, 3);
export const portalBase = `${consolePath}/${portalScope.join("/")}/portal`;

/** Where a link of release 0.1.0, which had the console's address, leads now. */
export function addressInPortal(): string {
  return `${portalBase}/${segments.slice(3).join("/")}${location.search}${location.hash}`;
}

/** Customers are spared the words, and the remedies, that only an operator can use. */
export function worded(forOperator: string, forCustomer: string): string {
  return isPortal ? forCustomer : forOperator;
}

export const revisionWord = worded("Revision", "Version");
