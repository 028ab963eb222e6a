import { z } from "zod";
import { id, scopeName } from "./fields.ts";

export const operationalEventsRequest = z.strictObject({
  scope: z.strictObject({ project: scopeName, environment: scopeName }).nullable(),
});
export const operationalEvents = z.object({ environment_id: id.nullable() });

export const dispatchState = z.object({ paused: z.boolean() });
