// Signing in through the identity provider. The session is a cookie that no script can read.
import { type SignInRefusal, sessionBearer, signInRefusals } from "@weave-outbox/core/authority";
import { mountPath, segmentsInAddress } from "./mount.ts";

export interface ProviderStatus {
  enabled: boolean;
  signed_in: boolean;
}

const headers = { authorization: `Bearer ${sessionBearer}` };

// Read as the page loads, before the fragment is taken out of the address.
const refused = new URLSearchParams(location.hash.slice(1)).get("refused") ?? "";
export const providerRefusal = Object.hasOwn(signInRefusals, refused)
  ? signInRefusals[refused as SignInRefusal]
  : undefined;

export async function readProviderStatus(): Promise<ProviderStatus> {
  return (await fetch(`${mountPath}/auth/status`, { headers })).json();
}

/** Comes back to the page that is open now. */
export function signInWithProvider(scope: string[]): void {
  const page = segmentsInAddress().slice(3).join("/") + location.search;
  location.assign(`${mountPath}/auth/sign-in?${new URLSearchParams({ scope: scope.join("/"), page })}`);
}

/** Whether the server confirmed that this browser has no session any more. */
export function endProviderSession(): Promise<boolean> {
  return fetch(`${mountPath}/auth/sign-out`, { method: "POST", headers }).then(
    ({ ok }) => ok,
    () => false,
  );
}
