import net from "node:net";
import tls from "node:tls";
import { LRUCache } from "lru-cache";
import { ConnectFailure } from "./failures.ts";
import type { TlsIdentity } from "./request.ts";
import { established } from "./sockets.ts";

const contextsKept = 1_000;
// Such a context holds its own copy of every public authority.
const weightWithPublicAuthorities = 20;
const sessionBytesKept = 16 * 2 ** 20;
// A resumed session skips the certificate, so this is how long an expired one can go unnoticed.
const fullHandshakeEveryMs = 3_600_000;

/** Secures sockets, verifying the receiver's certificate against its name, and resumes sessions. */
export class TlsClient {
  readonly #anonymous = tls.createSecureContext();
  readonly #contexts = new LRUCache<string, tls.SecureContext>({ maxSize: contextsKept });
  readonly #sessions = new LRUCache<string, Buffer>({
    maxSize: sessionBytesKept,
    sizeCalculation: (session) => session.length,
    ttl: fullHandshakeEveryMs,
  });

  contextFor(identity: TlsIdentity | undefined): tls.SecureContext {
    if (!identity) return this.#anonymous;
    const context = this.#contexts.get(identity.id) ?? load(identity);
    const size = identity.authority && identity.alsoPublicAuthorities ? weightWithPublicAuthorities : 1;
    this.#contexts.set(identity.id, context, { size });
    return context;
  }

  /** A session is offered only under the connection key that it was made with. */
  secure(
    socket: net.Socket,
    { host, key, context }: { host: string; key: string; context: tls.SecureContext },
    signal: AbortSignal,
  ): Promise<tls.TLSSocket> {
    const secured = tls.connect({
      socket,
      host,
      // A server that picks its certificate by name knows the name without its final dot.
      servername: net.isIP(host) ? undefined : host.replace(/\.$/, ""),
      secureContext: context,
      session: this.#sessions.get(key),
      rejectUnauthorized: true,
      ALPNProtocols: ["http/1.1"],
    });
    secured.on("session", (session) => {
      const isResumed = secured.isSessionReused();
      if (isResumed && !this.#sessions.has(key)) return;
      this.#sessions.set(key, session, { noUpdateTTL: isResumed });
    });
    return established(secured, "secureConnect", signal).catch((error) => {
      this.#sessions.delete(key);
      throw error;
    });
  }
}

function load({ certificate, key, authority, alsoPublicAuthorities }: TlsIdentity): tls.SecureContext {
  try {
    return tls.createSecureContext({
      cert: certificate,
      key,
      ca: authority && alsoPublicAuthorities ? [authority, ...tls.rootCertificates] : authority,
      // The authority that was given may be an intermediate.
      allowPartialTrustChain: authority !== undefined,
    });
  } catch {
    throw new ConnectFailure("credential");
  }
}
