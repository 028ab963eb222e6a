import { type OperationName, routes } from "#core/routes";
import { type BulkOptions, finishBulk, isBulkResult, listing, type Page } from "./cursors.ts";
import type { Methods } from "./methods.ts";
import type { ClientOptions } from "./options.ts";
import { buildRequest, type Call, type Input } from "./request.ts";
import { exchangeWithRetries } from "./retries.ts";

export interface WeaveClient extends Methods {
  /** A client like this one, with another scope, signal or other option. */
  with(overrides: Partial<ClientOptions>): WeaveClient;
  /** Makes a call that is chosen at run time, as its own method would. */
  call(call: Call, options?: BulkOptions): Promise<unknown>;
}

export function createClient(options: ClientOptions): WeaveClient {
  const client: Record<string, unknown> = {
    with: (overrides: Partial<ClientOptions>) => createClient({ ...options, ...overrides }),
    call: (call: Call, bulk?: BulkOptions) => perform(options, call, bulk),
  };
  for (const operation of Object.keys(routes) as OperationName[]) {
    const takesId = routes[operation][1].includes("{id}");
    client[operation] = (...parameters: unknown[]) => {
      const id = takesId ? (parameters.shift() as string) : undefined;
      const [input, bulk] = parameters as [Input?, BulkOptions?];
      return perform(options, { operation, id, input }, bulk);
    };
  }
  return client as unknown as WeaveClient;
}

function perform(options: ClientOptions, call: Call, bulk: BulkOptions = {}): Promise<unknown> {
  const send = async <Result>(input: Input | undefined): Promise<Result> =>
    (await exchangeWithRetries(options, buildRequest(options, { ...call, input }))) as Result;
  const next = <Result>(cursor: string): Promise<Result> => send({ ...call.input, cursor });

  if (routes[call.operation][0] === "GET") return listing(send<Page<unknown>>(call.input), next);
  return send(call.input).then((result) => (isBulkResult(result) ? finishBulk(result, next, bulk) : result));
}
