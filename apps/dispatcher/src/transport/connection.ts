import type { Socket } from "node:net";

/** Whoever holds a connection hears what happens on it: an exchange, or the pool while it is idle. */
export interface Holder {
  onData(connection: Connection, bytes: Buffer): void;
  /** The other side closed it, in good order if there is no error. */
  onLost(connection: Connection, error?: NodeJS.ErrnoException): void;
}

// Made once, since a stack trace costs more than closing a socket does.
const closed = new Error("The connection was closed.");

/** One socket to one origin, lent to one request at a time. */
export class Connection {
  /** Names the origin, the network and the credentials. Only requests with the same key may use it. */
  readonly key: string;
  readonly origin: string;
  holder: Holder | undefined;
  /** It has yet to bring an answer. */
  isNew = true;
  idleSince = 0;
  idleUntil = 0;
  /** Until it has been idle for this long, its receiver can be trusted not to close it. */
  recentForMs = 0;
  #socket: Socket | undefined;
  #opening: AbortController | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #idleTimerMs = 0;

  constructor(key: string, origin: string) {
    this.key = key;
    this.origin = origin;
  }

  get hasUnwrittenBytes(): boolean {
    return this.#socket?.writableLength !== 0;
  }

  async open(connect: (signal: AbortSignal) => Promise<Socket>): Promise<void> {
    this.#opening = new AbortController();
    const { signal } = this.#opening;
    const socket = await connect(signal);
    this.#opening = undefined;
    this.#socket = socket;
    if (signal.aborted) socket.destroy();
    const onLost = (error?: Error): void => this.holder?.onLost(this, error);
    if (socket.destroyed) return onLost(closed);
    socket
      .on("data", (bytes: Buffer) => this.holder?.onData(this, bytes))
      .on("end", onLost)
      .on("error", onLost)
      .on("close", () => onLost(closed))
      .resume();
  }

  write(bytes: Buffer): void {
    this.#socket?.write(bytes);
  }

  /** Calls `expire` after `ms`, unless this is called again first. A busy connection keeps one timer for life. */
  expireAfter(ms: number, expire: (connection: Connection) => void): void {
    if (this.#idleTimer && ms === this.#idleTimerMs) {
      this.#idleTimer.refresh();
      return;
    }
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(expire, ms, this);
    this.#idleTimerMs = ms;
  }

  close(): void {
    this.holder = undefined;
    clearTimeout(this.#idleTimer);
    this.#opening?.abort(closed);
    this.#socket?.destroy();
  }
}
