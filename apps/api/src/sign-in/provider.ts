import type { OidcSettings } from "@weave-outbox/runtime";
import type { Profile } from "@weave-outbox/store";
import * as oidc from "openid-client";
import { profileOf } from "./profile.ts";

/** What ties the provider's response to the browser that asked for it. */
export interface Challenge {
  state: string;
  nonce: string;
  verifier: string;
}

export interface ProviderTokens {
  subject: string;
  access: string;
  refresh?: string;
}

export const providerTimeoutSeconds = 5;

/** Whether the provider said no to a code or a token, as opposed to failing or refusing Weave itself. */
export function isRefusal(error: unknown): boolean {
  if (error instanceof oidc.ResponseBodyError) return error.error === "invalid_grant";
  if (error instanceof oidc.WWWAuthenticateChallengeError)
    return error.cause.some(({ scheme }) => scheme === "bearer");
  return false;
}

/** For the log and the doctor. The error's other fields may hold a token. */
export function reasonOf(error: unknown): string {
  const { message, error: code, cause } = error as Error & { error?: string; cause?: { code?: unknown } };
  const detail = code ?? cause?.code;
  return typeof detail === "string" ? `${message} (${detail})` : message;
}

// In the body where the provider allows it: several providers do not decode a secret in the header.
function sendingSecret(secret: string): oidc.ClientAuth {
  return (server, ...request) => {
    const inBody = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
    return (inBody ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(secret)(server, ...request);
  };
}

/** The OpenID Connect provider. It is first contacted when someone signs in, so the API starts without it. */
export class Provider {
  readonly settings: OidcSettings;
  readonly redirectUri: string;
  #discovery: Promise<oidc.Configuration> | undefined;

  constructor(settings: OidcSettings) {
    this.settings = settings;
    this.redirectUri = `${settings.publicUrl}/auth/callback`;
  }

  async metadata(): Promise<oidc.ServerMetadata> {
    return (await this.#configuration()).serverMetadata();
  }

  async begin(): Promise<{ url: URL; challenge: Challenge }> {
    const [state, nonce, verifier] = [oidc.randomState(), oidc.randomNonce(), oidc.randomPKCECodeVerifier()];
    const url = oidc.buildAuthorizationUrl(await this.#configuration(), {
      redirect_uri: this.redirectUri,
      scope: this.settings.scopes,
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
      state,
      nonce,
    });
    return { url, challenge: { state, nonce, verifier } };
  }

  /** `query` is what the provider sent the browser back with. */
  async finish(query: string, challenge: Challenge): Promise<{ profile: Profile; tokens: ProviderTokens }> {
    const response = await oidc.authorizationCodeGrant(
      await this.#configuration(),
      new URL(this.redirectUri + query),
      {
        expectedState: challenge.state,
        expectedNonce: challenge.nonce,
        pkceCodeVerifier: challenge.verifier,
      },
    );
    const claims = response.claims() as oidc.IDToken;
    const tokens = { subject: claims.sub, access: response.access_token, refresh: response.refresh_token };
    return { tokens, profile: profileOf(this.settings, { ...claims, ...(await this.#userInfo(tokens)) }) };
  }

  /**
   * Asks again who the person is, and replaces the `tokens` that this spends. Returns null if the provider
   * gives no way to learn their groups again.
   */
  async recheck(tokens: ProviderTokens): Promise<Profile | null> {
    let idToken: oidc.IDToken | undefined;
    if (tokens.refresh) {
      const response = await oidc.refreshTokenGrant(await this.#configuration(), tokens.refresh);
      tokens.access = response.access_token;
      tokens.refresh = response.refresh_token ?? tokens.refresh;
      idToken = response.claims();
      if (idToken && idToken.sub !== tokens.subject) return null;
    }
    const claims = { ...idToken, ...(await this.#userInfo(tokens)), sub: tokens.subject };
    return idToken || this.settings.groupsClaim in claims ? profileOf(this.settings, claims) : null;
  }

  /** Offers a code that cannot be right, to learn whether the provider takes the client's id and secret. */
  async tryClient(): Promise<void> {
    const parameters = {
      code: oidc.randomState(),
      code_verifier: oidc.randomPKCECodeVerifier(),
      redirect_uri: this.redirectUri,
    };
    await oidc
      .genericGrantRequest(await this.#configuration(), "authorization_code", parameters)
      .catch((error) => {
        if (!isRefusal(error)) throw error;
      });
  }

  async #userInfo({ access, subject }: ProviderTokens): Promise<oidc.UserInfoResponse | undefined> {
    if (!(await this.metadata()).userinfo_endpoint) return undefined;
    return oidc.fetchUserInfo(await this.#configuration(), access, subject);
  }

  #configuration(): Promise<oidc.Configuration> {
    const { issuer, clientId, clientSecret } = this.settings;
    this.#discovery ??= oidc
      .discovery(new URL(issuer), clientId, undefined, sendingSecret(clientSecret), {
        timeout: providerTimeoutSeconds,
        // The settings allow plain http only on loopback.
        execute: new URL(issuer).protocol === "http:" ? [oidc.allowInsecureRequests] : [],
      })
      .catch((error) => {
        this.#discovery = undefined;
        throw error;
      });
    return this.#discovery;
  }
}
