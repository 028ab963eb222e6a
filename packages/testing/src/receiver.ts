import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { createVerifier, type Verifier, type VerifyOptions, type WebhookEvent } from "@weave-outbox/receiver";
import { type InputOf, type OutputOf, WeaveApiError, type WeaveClient } from "@weave-outbox/sdk";

/** What `saveSubscription` takes, but for the URL. The name is random, and the types are `*`, unless given. */
export type SubscriptionSettings = Partial<
  Omit<Extract<InputOf<"saveSubscription">, { url: unknown }>, "url" | "if_revision">
>;

export interface ReceivedRequest {
  headers: IncomingHttpHeaders;
  body: string;
  /** What the receiver answered. */
  status: number;
  /** Why the request failed verification, if it did. */
  error?: string;
}

export interface TestReceiver {
  readonly url: string;
  /** The events that were verified and acknowledged, in order of arrival. */
  readonly events: WebhookEvent[];
  /** Every request, including those that were failed or refused. */
  readonly requests: ReceivedRequest[];
  /** Subscribes in the client's environment until `stop`, and trusts the subscription's secret. */
  subscribe(client: WeaveClient, settings?: SubscriptionSettings): Promise<OutputOf<"saveSubscription">>;
  /** Accepts requests that are signed with this secret, for a subscription that the application made. */
  trust(options: VerifyOptions): void;
  /** Answers verified requests with this status, until `recover`. */
  failWith(status: number): void;
  recover(): void;
  /** Deletes the subscriptions that `subscribe` made, and closes the port. */
  stop(): Promise<void>;
}

/** Starts a webhook receiver on a free port of 127.0.0.1. */
export async function startReceiver(): Promise<TestReceiver> {
  const events: WebhookEvent[] = [];
  const requests: ReceivedRequest[] = [];
  const verifiers: Verifier[] = [];
  const subscriptions: { client: WeaveClient; id: string }[] = [];
  let failure: number | undefined;

  async function receive(incoming: IncomingMessage): Promise<number> {
    const request = { headers: incoming.headers, body: await buffer(incoming) };
    let answer: Pick<ReceivedRequest, "status" | "error"> = {
      status: 401,
      error: "The receiver knows no secret. Call its subscribe or trust first.",
    };
    for (const verify of verifiers) {
      try {
        const event = verify(request);
        if (!failure) events.push(event);
        answer = { status: failure ?? 204 };
        break;
      } catch (error) {
        answer.error = (error as Error).message;
      }
    }
    requests.push({ ...request, body: request.body.toString(), ...answer });
    return answer.status;
  }

  const server = createServer((incoming, outgoing) => {
    receive(incoming).then(
      (status) => outgoing.writeHead(status).end(),
      () => outgoing.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;

  function trust(options: VerifyOptions): void {
    verifiers.push(createVerifier(options));
  }

  return {
    url,
    events,
    requests,
    trust,
    async subscribe(client, settings) {
      const name = `test-receiver-${randomUUID()}`;
      // The name must be new, or stop would delete somebody else's subscription.
      const fixed = { url, if_revision: 0 };
      const saved = await client.saveSubscription({ name, event_types: ["*"], ...settings, ...fixed });
      subscriptions.push({ client, id: saved.id });
      const { secret } = await client.revealSecret(saved.id);
      trust({ secret, format: saved.format, envelope: saved.envelope });
      return saved;
    },
    failWith(status) {
      if (!Number.isInteger(status) || status < 300 || status > 599) {
        throw new RangeError("failWith takes an HTTP status from 300 to 599, such as 503.");
      }
      failure = status;
    },
    recover() {
      failure = undefined;
    },
    async stop() {
      try {
        for (const { client, id } of subscriptions.splice(0)) {
          await client.deleteSubscription(id).catch(unlessAlreadyGone);
        }
      } finally {
        const closed = new Promise((resolve) => server.close(resolve));
        server.closeAllConnections();
        await closed;
      }
    },
  };
}

function unlessAlreadyGone(error: unknown): void {
  if (!(error instanceof WeaveApiError && error.status === 404)) throw error;
}
