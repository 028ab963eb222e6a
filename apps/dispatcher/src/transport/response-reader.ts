type Expecting = "status" | "header" | "body" | "chunk size" | "chunk" | "chunk end" | "trailer";

/** For all lines together: interim responses, headers and chunk sizes. */
const maxFramingBytes = 128 * 1_024;
const statusLine = /^HTTP\/\d(?:\.\d)?[ \t]+([1-9]\d\d)(?!\d)/i;
const tidyStatusLine = /^HTTP\/1\.[01] \d{3}(?: [\t\x20-\x7e\x80-\xff]*)?$/;
const tidyHeader = /^[\w!#$%&'*+.^`|~-]+:[\t\x20-\x7e\x80-\xff]*$/;
const headerOfInterest = /^(?:content-length|transfer-encoding|connection|keep-alive|retry-after)[ \t]*:/i;
const bodyLabel = /^content-(?:type|encoding)[ \t]*:/i;
const tidyChunkSize = /^[\da-f]{1,8}(?:;[\t\x20-\x7e]*)?$/i;

/**
 * Reads one HTTP/1 response. It takes the status as leniently as curl does, and is strict about whether the
 * connection can be trusted with another request. No library does both: llhttp refuses responses that curl
 * accepts, and http-parser-js does not say what it forgave, and loops for ever on a negative chunk size.
 */
export class ResponseReader {
  /** The final status, from the moment its line has arrived. */
  status: number | undefined;
  retryAfter: string | undefined;
  /** Only if the body's labels were asked for. */
  contentType: string | undefined;
  contentEncoding: string | undefined;
  /** How long the receiver says that it keeps an idle connection. */
  keepAliveMs: number | undefined;
  /** `abandoned` if it is not HTTP, its framing is broken, or it is past a limit. */
  progress: "nothing" | "head" | "body" | "complete" | "abandoned" = "nothing";
  readonly #maxBodyBytes: number;
  readonly #readsLabels: boolean;
  readonly #body: Buffer[] = [];
  #expecting: Expecting = "status";
  #partialLine = "";
  #framingBytes = 0;
  #bodyBytes = 0;
  /** Bytes left in the body or the chunk. Infinity for a body that ends with the connection. */
  #remaining = Infinity;
  #chunked = false;
  #persistent = false;
  #tidy = true;

  constructor(maxBodyBytes: number, readsLabels = false) {
    this.#readsLabels = readsLabels;
    this.#maxBodyBytes = maxBodyBytes;
  }

  get isOver(): boolean {
    return this.progress === "complete" || this.progress === "abandoned";
  }

  get leavesConnectionReusable(): boolean {
    return this.progress === "complete" && this.#tidy && this.#persistent;
  }

  get body(): Buffer {
    return Buffer.concat(this.#body);
  }

  read(bytes: Buffer): void {
    if (this.progress === "nothing") this.progress = "head";
    const text = bytes.toString("latin1");
    let offset = 0;
    while (offset < bytes.length && !this.isOver) {
      offset =
        this.#expecting === "body" || this.#expecting === "chunk"
          ? this.#readBody(bytes, offset)
          : this.#readLine(text, offset);
    }
    if (offset < bytes.length) this.#tidy = false;
  }

  /** The receiver has closed the connection in good order. */
  end(): void {
    if (this.progress === "body" && this.#expecting === "body" && this.#remaining === Infinity) {
      this.progress = "complete";
      this.#persistent = false;
    }
  }

  #readBody(bytes: Buffer, offset: number): number {
    const length = Math.min(this.#remaining, bytes.length - offset);
    this.#remaining -= length;
    this.#bodyBytes += length;
    this.#body.push(bytes.subarray(offset, offset + length));
    if (this.#bodyBytes > this.#maxBodyBytes) this.progress = "abandoned";
    else if (this.#remaining === 0 && this.#chunked) this.#expecting = "chunk end";
    else if (this.#remaining === 0) this.progress = "complete";
    return offset + length;
  }

  #readLine(text: string, offset: number): number {
    const newline = text.indexOf("\n", offset);
    const next = newline < 0 ? text.length : newline + 1;
    this.#framingBytes += next - offset;
    if (this.#framingBytes > maxFramingBytes) {
      this.progress = "abandoned";
    } else if (newline < 0) {
      this.#partialLine += text.slice(offset);
    } else {
      const line = this.#partialLine + text.slice(offset, newline);
      const endsInReturn = line.endsWith("\r");
      this.#partialLine = "";
      this.#tidy &&= endsInReturn;
      this.#onLine(endsInReturn ? line.slice(0, -1) : line);
    }
    return next;
  }

  #onLine(line: string): void {
    switch (this.#expecting) {
      case "status":
        this.#onStatusLine(line);
        break;
      case "header":
        if (line === "") this.#onHeadEnd();
        else this.#onHeader(line);
        break;
      case "chunk size":
        this.#tidy &&= tidyChunkSize.test(line);
        this.#remaining = Number.parseInt(line, 16);
        if (this.#remaining >= 0) this.#expecting = this.#remaining === 0 ? "trailer" : "chunk";
        else this.progress = "abandoned";
        break;
      case "chunk end":
        if (line === "") this.#expecting = "chunk size";
        else this.progress = "abandoned";
        break;
      case "trailer":
        if (line === "") this.progress = "complete";
        else this.#tidy &&= tidyHeader.test(line);
    }
  }

  #onStatusLine(line: string): void {
    const status = Number(statusLine.exec(line)?.[1]);
    if (!status) {
      this.progress = "abandoned";
      return;
    }
    this.#tidy &&= tidyStatusLine.test(line) && status !== 101;
    this.#expecting = "header";
    if (status < 200) return;
    this.status = status;
    this.#persistent = line.startsWith("HTTP/1.1");
  }

  #onHeader(line: string): void {
    this.#tidy &&= tidyHeader.test(line);
    if (this.status === undefined) return;
    if (!headerOfInterest.test(line) && !(this.#readsLabels && bodyLabel.test(line))) return;
    const colon = line.indexOf(":");
    const value = line.slice(colon + 1).trim();
    switch (line.slice(0, colon).trimEnd().toLowerCase()) {
      case "content-length":
        if (this.#remaining !== Infinity) this.#tidy = false;
        if (/^\d{1,15}$/.test(value)) this.#remaining = Number(value);
        else this.#tidy = false;
        break;
      case "transfer-encoding":
        this.#tidy &&= !this.#chunked && value.toLowerCase() === "chunked";
        this.#chunked = /chunked$/i.test(value);
        break;
      case "connection":
        // Whatever else it says, a response that asks to close is never followed by another.
        if (/close/i.test(value)) this.#tidy = false;
        else if (/keep-alive/i.test(value)) this.#persistent = true;
        break;
      case "keep-alive": {
        const seconds = /timeout=(\d+)/i.exec(value)?.[1];
        if (seconds) this.keepAliveMs = Number(seconds) * 1000;
        break;
      }
      case "content-type":
        this.contentType = value;
        break;
      case "content-encoding":
        this.contentEncoding = value;
        break;
      case "retry-after":
        this.retryAfter = value;
    }
  }

  #onHeadEnd(): void {
    if (this.status === undefined) {
      this.#expecting = "status";
      return;
    }
    const hasLength = this.#remaining !== Infinity;
    if (this.#chunked && hasLength) this.#tidy = false;
    if (this.status === 204 || this.status === 304) {
      // These have no body. One that is announced all the same might arrive as the next response.
      if (this.#chunked || (hasLength && this.#remaining > 0)) this.#tidy = false;
      this.progress = "complete";
    } else {
      this.progress = this.#remaining === 0 && !this.#chunked ? "complete" : "body";
      this.#expecting = this.#chunked ? "chunk size" : "body";
    }
  }
}
