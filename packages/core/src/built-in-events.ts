import { v5 } from "uuid";

export const builtInEventTypes = [
  "run.transition",
  "definition.published",
  "activation.activated",
  "activation.retired",
] as const;

export function isBuiltInEventType(type: string): boolean {
  return (builtInEventTypes as readonly string[]).includes(type);
}

export const operationalEventTypes = [
  "weave.destination.failing",
  "weave.destination.recovered",
  "weave.destination.paused",
  "weave.destination.parked",
  "weave.destination.disabled",
] as const;

export const runStatuses = [
  "queued",
  "running",
  "waiting",
  "suspended",
  "succeeded",
  "failed",
  "cancelled",
  "timed_out",
] as const;

/** A change to a source record. These fields are all that can enter its event. */
export interface Change {
  type: (typeof builtInEventTypes)[number];
  /** The environment's id, or the project's for a publication. */
  scopeId: string;
  resourceId: string;
  revision?: number;
  sequence?: number;
  status?: (typeof runStatuses)[number];
}

const namespace = "6f1d3c0a-52b7-4e0c-9d55-8a3e7b41c9f2";

/** The same change always has the same event id. */
export function changeEventId({ type, scopeId, resourceId, sequence }: Change): string {
  return v5(`${scopeId}/${type}/${resourceId}/${sequence ?? ""}`, namespace);
}

export function changeData({ revision, sequence, status }: Change): string {
  return JSON.stringify({ revision: revision ?? null, sequence: sequence ?? null, status: status ?? null });
}
