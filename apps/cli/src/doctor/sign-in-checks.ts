import type { OidcSettings } from "@weave-outbox/runtime";
import { type Finding, fail, orOk, warn } from "./finding.ts";

const check = "sign-in";

/** Asks the identity provider what it supports, and whether it knows the client. */
export async function checkSignIn(settings: OidcSettings | undefined): Promise<Finding[]> {
  if (!settings) return [];
  const { Provider, reasonOf } = await import("@weave-outbox/api");
  const provider = new Provider(settings);
  const metadata = await provider.metadata().catch(reasonOf);
  if (typeof metadata === "string") {
    const remedy =
      "Set WEAVE_OIDC_ISSUER to exactly the issuer that the provider names, and let the API reach it.";
    return [fail(check, `The provider's configuration could not be read: ${metadata}`, remedy)];
  }
  const clientFault = await provider.tryClient().catch(reasonOf);
  const lacks = (supported: string[] | undefined, wanted: string): boolean =>
    supported?.includes(wanted) === false;
  const unknownScopes = settings.scopes.split(" ").filter((scope) => lacks(metadata.scopes_supported, scope));
  const faults = [
    clientFault !== undefined &&
      fail(
        check,
        `The provider refused the client: ${clientFault}`,
        "Check WEAVE_OIDC_CLIENT_ID and WEAVE_OIDC_CLIENT_SECRET.",
      ),
    lacks(metadata.code_challenge_methods_supported, "S256") &&
      fail(check, "The provider does not offer PKCE with S256", "Turn it on at the provider."),
    unknownScopes.length > 0 &&
      warn(
        check,
        `The provider does not list the scopes ${unknownScopes.join(", ")}`,
        "Take them out of WEAVE_OIDC_SCOPES if it refuses them.",
      ),
    lacks(metadata.claims_supported, settings.groupsClaim) &&
      warn(
        check,
        `The provider does not list the claim ${settings.groupsClaim}`,
        "Have it send people's groups, and name that claim in WEAVE_OIDC_GROUPS_CLAIM.",
      ),
  ];
  return orOk(
    faults,
    check,
    `The provider accepts the client. It must allow the redirect URI ${provider.redirectUri}`,
  );
}
