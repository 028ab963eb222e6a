import { once } from "node:events";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { ConnectFailure, exhaustionIn, LocalFault } from "./failures.ts";

export type Dial = (address: string, port: number) => net.Socket;

export const systemDial: Dial = (host, port) => net.connect({ host, port, noDelay: true });

/** Waits for a socket's event, and destroys the socket if it fails or the signal aborts first. */
export async function established<Socket extends net.Socket>(
  socket: Socket,
  event: string,
  signal: AbortSignal,
): Promise<Socket> {
  // A reset may come before the connection listens for it; the closed socket then fails the request.
  socket.on("error", () => {});
  const destroy = (): void => void socket.destroy();
  signal.addEventListener("abort", destroy);
  try {
    await once(socket, event, { signal });
    return socket;
  } catch (error) {
    destroy();
    throw error;
  } finally {
    signal.removeEventListener("abort", destroy);
  }
}

export async function connected(
  dial: Dial,
  address: string,
  port: number,
  signal: AbortSignal,
): Promise<net.Socket> {
  try {
    return await established(dial(address, port), "connect", signal);
  } catch (thrown) {
    const error = thrown as NodeJS.ErrnoException;
    // A machine without IPv6 gives this code for every IPv6 address, with ports to spare.
    const lacksFamily = error.code === "EADDRNOTAVAIL" && net.isIPv6(address);
    throw (!lacksFamily && exhaustionIn(error)) || error;
  }
}

const nextAddressAfterMs = 250;

/**
 * Tries a name's addresses side by side. Node's autoSelectFamily abandons an address when it moves on, which
 * fails a distant receiver whose other family is dead. Here earlier tries keep running, while files last.
 */
export class AddressRace {
  #spareSockets: number;

  /** Each race has one socket of its own, and all races share `spareSockets` more. */
  constructor(spareSockets: number) {
    this.#spareSockets = spareSockets;
  }

  async first(
    addresses: string[],
    open: (address: string, signal: AbortSignal) => Promise<net.Socket>,
    signal: AbortSignal,
  ): Promise<net.Socket> {
    const running = new Set<AbortController>();
    const abortAll = (): void => {
      for (const controller of running) controller.abort();
    };
    signal.addEventListener("abort", abortAll);
    const tries: Promise<net.Socket>[] = [];
    let borrowed = 0;
    let winner: net.Socket | undefined;
    try {
      for (const [index, address] of alternateFamilies(addresses).entries()) {
        signal.throwIfAborted();
        if (running.size > borrowed && this.#spareSockets > 0) {
          this.#spareSockets--;
          borrowed++;
        } else if (running.size > borrowed) [...running].at(-1)?.abort();
        const controller = new AbortController();
        running.add(controller);
        tries.push(open(address, controller.signal).finally(() => running.delete(controller)));
        const first = Promise.any(tries);
        winner = await (index === addresses.length - 1
          ? first.catch(throwMostTelling)
          : Promise.race([first.catch(() => undefined), sleep(nextAddressAfterMs, undefined)]));
        if (winner) return winner;
      }
      throw new ConnectFailure("connect");
    } finally {
      signal.removeEventListener("abort", abortAll);
      abortAll();
      this.#spareSockets += borrowed;
      for (const tried of tries) {
        tried.then(
          (socket) => socket !== winner && socket.destroy(),
          () => {},
        );
      }
    }
  }
}

/** The receiver is not blamed while one of its addresses went untried through our fault. */
function throwMostTelling({ errors }: AggregateError): never {
  throw errors.find((error) => error instanceof LocalFault) ?? errors[0];
}

function alternateFamilies(addresses: string[]): string[] {
  const family = net.isIP(addresses[0] ?? "");
  const same = addresses.filter((address) => net.isIP(address) === family);
  const other = addresses.filter((address) => net.isIP(address) !== family);
  return [
    ...same.flatMap((address, index) => [address, ...other.slice(index, index + 1)]),
    ...other.slice(same.length),
  ];
}
