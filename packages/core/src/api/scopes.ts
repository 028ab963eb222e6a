import { z } from "zod";
import { id, scopeName, time } from "./fields.ts";

export const scopeRequest = z.strictObject({ name: scopeName });
export const scopeRecord = z.object({ id, name: z.string(), created_at: time });
export const deletedScope = z.object({ id, name: z.string(), deleted_at: time });
