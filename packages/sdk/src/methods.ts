import type { InputOf, OperationName, OutputOf } from "#core";
import type { routes } from "#core/routes";
import type { BulkOptions, BulkResult, Listing, Page } from "./cursors.ts";

type IdParameter<Name extends OperationName> = (typeof routes)[Name][1] extends `${string}{id}${string}`
  ? [id: string]
  : [];

type InputParameters<Name extends OperationName> = [InputOf<Name>] extends [never]
  ? []
  : OutputOf<Name> extends BulkResult
    ? [input?: InputOf<Name>, options?: BulkOptions]
    : Record<never, never> extends InputOf<Name>
      ? [input?: InputOf<Name>]
      : [input: InputOf<Name>];

type Result<Name extends OperationName> =
  OutputOf<Name> extends Page<infer Item> ? Listing<Item> : Promise<OutputOf<Name>>;

/** Only an emit with `create_scope` can store nothing, so only then can an id be null. */
type Stored = OutputOf<"emitEvent"> & { id: string };
type Strict<Name extends OperationName> = InputOf<Name> & { create_scope?: false };

interface StrictEmits {
  emitEvent(input: Strict<"emitEvent">): Promise<Stored>;
  emitEvents(input: Strict<"emitEvents">): Promise<{ events: Stored[] }>;
}

/** One method for each route. It takes the id, if the path has one, and then the body or query. */
export type Methods = StrictEmits & {
  [Name in OperationName]: (...parameters: [...IdParameter<Name>, ...InputParameters<Name>]) => Result<Name>;
};
