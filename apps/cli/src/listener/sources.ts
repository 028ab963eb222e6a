import type { FormatName, VerifyOptions } from "@weave-outbox/receiver";
import type { WeaveClient } from "@weave-outbox/sdk";
import type { PlatformFlags } from "../commands/shared-flags.ts";
import { UsageError } from "../failure.ts";
import { note } from "../output/print.ts";
import { choosePlatform, connect } from "../remote/platform.ts";
import { readText } from "../remote/read-text.ts";

export interface ListenFlags extends PlatformFlags {
  port?: number;
  forward?: string;
  subscription?: string;
  secretFile?: string;
  eventTypes: string[];
  format: FormatName;
  envelope: boolean;
}

/** Where the requests come from, and so where the secret does. */
export interface Source {
  port?: number;
  /** Called once the listener has its address. */
  open(url: URL): Promise<VerifyOptions>;
  /** Asks the platform again, since the secret may have been rotated. */
  refresh?(): Promise<VerifyOptions>;
  close?(): Promise<unknown>;
}

export async function chooseSource(flags: ListenFlags): Promise<Source> {
  if (flags.subscription !== undefined) return savedSubscription(flags.subscription, flags);
  const text =
    flags.secretFile === undefined ? process.env.WEAVE_LISTEN_SECRET : await readText(flags.secretFile);
  if (text === undefined) return ownSubscription(flags);
  const { format, envelope } = flags;
  return { open: async () => ({ secret: text.trim().split(/\s*[\r\n]\s*/), format, envelope }) };
}

async function savedSubscription(name: string, flags: ListenFlags): Promise<Source> {
  const client = connect(choosePlatform(flags));
  const { url, options } = await readTerms(client, name);
  return {
    port: Number(new URL(url).port) || undefined,
    open: async () => options,
    refresh: async () => (await readTerms(client, name)).options,
  };
}

async function readTerms(
  client: WeaveClient,
  name: string,
): Promise<{ url: string; options: VerifyOptions }> {
  const { url, format, envelope } = await client.readSubscription(name);
  if (url === null) {
    throw new UsageError(
      `${name} signs with a connection's secret, which the API never shows. Give --secret-file and --format ${format} instead.`,
    );
  }
  const { secret, previous } = await client.revealSecret(name);
  const secrets = [secret, ...previous.map((earlier) => earlier.secret)];
  return { url, options: { secret: secrets, format, envelope } };
}

function ownSubscription(flags: ListenFlags): Source {
  const client = connect(choosePlatform(flags));
  const { format, envelope, eventTypes } = flags;
  let name: string;
  let id: string | undefined;
  return {
    async open(url) {
      // The same name keeps its secret, so an application behind --forward is set up once.
      name = `listen-${url.port}`;
      const saved = await client.saveSubscription({
        name,
        url: url.href,
        event_types: eventTypes,
        format,
        ...(envelope ? {} : { envelope }),
      });
      id = saved.id;
      note(
        `Subscribed to ${eventTypes.join(", ")} as ${name}. For its secret: weave subscriptions secret ${name}`,
      );
      return { secret: saved.secret, format, envelope };
    },
    refresh: async () => (await readTerms(client, name)).options,
    close: async () => id && client.disableSubscription(id),
  };
}
