import { formatNames } from "@weave-outbox/core/format-names";
import { type Command, InvalidArgumentError, Option } from "commander";
import { addPlatformFlags, toPort } from "../commands/shared-flags.ts";

const examples = `
Without --subscription or a secret, it creates a subscription that lasts until you stop it. The
dispatcher must be able to reach this machine's loopback address, as the one in "weave dev" can.

Examples:
  weave listen
  weave listen --event-types 'invoice.*' --forward 3000/hooks
  weave listen --subscription orders
  weave listen --secret-file secret.txt --format weave --port 9000`;

export function registerListenCommand(program: Command): void {
  const command = program
    .command("listen")
    .helpGroup("Send and receive webhooks:")
    .summary("Receive, verify and print webhooks on this machine")
    .option(
      "--port <port>",
      "the port to listen on, at 127.0.0.1 (default: the one in the subscription's URL, or 9000)",
      toPort,
    )
    .option("--forward <port[/path]>", "forward each verified request to this local port", toLocalUrl)
    .addOption(
      new Option("--subscription <name>", "verify with this subscription's secret and format").conflicts([
        "secretFile",
        "format",
        "envelope",
        "eventTypes",
      ]),
    )
    .option(
      "--secret-file <file>",
      "verify with the secrets or public keys in a file, one a line, or - (WEAVE_LISTEN_SECRET)",
    )
    .addOption(
      new Option("--event-types <types...>", "the event types to subscribe to")
        .default(["*"], "*")
        .conflicts("secretFile"),
    )
    .addOption(new Option("--format <format>", "the wire format").choices(formatNames).default("standard"))
    .option("--no-envelope", "for format standard: the event's data is the whole body")
    .addHelpText("after", examples)
    .action(async (flags) => (await import("./run-listener.ts")).runListener(flags));
  addPlatformFlags(command);
}

function toLocalUrl(text: string): string {
  const [, port, path = "/"] = /^(\d+)(\/.*)?$/.exec(text) ?? [];
  if (!port) throw new InvalidArgumentError("Give a local port and perhaps a path, such as 3000/hooks.");
  return `http://localhost:${toPort(port)}${path}`;
}
