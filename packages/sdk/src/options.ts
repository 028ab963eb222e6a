/** The part of `fetch` that the client uses. */
export type Fetch = (
  url: string,
  request: {
    method: string;
    headers: Record<string, string>;
    body: string | undefined;
    redirect: "manual";
    signal: AbortSignal;
  },
) => Promise<{ status: number; headers: { get(name: string): string | null }; text(): Promise<string> }>;

export interface ClientOptions {
  baseUrl: string;
  token: string;
  /** An id or a name, as are the next two. A call needs only those in its route. */
  tenant?: string;
  project?: string;
  environment?: string;
  /** For each request. The default is 30,000. */
  timeoutMs?: number;
  /** Further tries of a call that is safe to repeat. The default is 3. */
  maxRetries?: number;
  signal?: AbortSignal;
  fetch?: Fetch;
}
