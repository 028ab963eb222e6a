import { z } from "zod";
import { UsageError } from "../../failure.ts";
import { parseObject } from "../../remote/parse-json.ts";
import { readText, sourceName } from "../../remote/read-text.ts";

const ofEndpoint = z.strictObject({
  /** Null goes without the header. */
  headers: z.record(z.string(), z.string().nullable()).optional(),
  secret: z.string().optional(),
});

/** What Svix's API does not return of one endpoint, given by the operator. */
export type HiddenValues = z.output<typeof ofEndpoint>;

/** By endpoint id. */
export async function readHiddenValues(file: string | undefined): Promise<Map<string, HiddenValues>> {
  if (file === undefined) return new Map();
  const entries = Object.entries(parseObject(await readText(file), sourceName(file)));
  return new Map(
    entries.map(([id, given]) => {
      const { data } = ofEndpoint.safeParse(given);
      if (data) return [id, data];
      throw new UsageError(
        `In ${sourceName(file)}, ${id} must be an endpoint's id, with a value like {"headers": {"Authorization": "…"}, "secret": "whsk_…"}.`,
      );
    }),
  );
}
