import type { ReceiverAuth, ReceiverTls } from "@weave-outbox/core";
import type { Send } from "../transport/request.ts";
import { AccessTokens } from "./access-tokens.ts";
import { basicAuthorization } from "./basic.ts";

/** A subscription's decrypted credentials. */
export interface ReceiverCredentials {
  /** Changes whenever they do, and no two subscriptions have the same. */
  id: string;
  auth: ReceiverAuth | undefined;
  tls: ReceiverTls | undefined;
}

/** Puts passwords, tokens and certificates behind `send`, so that an attempt knows nothing of them. */
export class Authenticator {
  readonly #tokens = new AccessTokens();

  sendAs({ id, auth, tls }: ReceiverCredentials, send: Send, onNoToken: (cause: string) => void): Send {
    const identity = { credentialId: id, tls: tls && { ...tls, id } };
    const next =
      auth?.type === "oauth2"
        ? this.#tokens.authorize({ id, client: auth, onFailure: onNoToken }, send)
        : send;
    const login =
      auth?.type === "basic" ? ["Authorization", basicAuthorization(auth.username, auth.password)] : [];
    return (request) => next({ ...request, ...identity, headers: [...request.headers, ...login] });
  }
}
