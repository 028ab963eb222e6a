import { z } from "zod";
import { id, name, oneOf, text, time } from "./fields.ts";
import { urlWithoutLogin } from "./targets.ts";

/** The one connector, published in every project. */
export const httpConnector = {
  name: "weave-http",
  version: "1.0.0",
  published_version_id: "0f3a1c52-7be4-5d19-8c60-41d2e9a7b305",
  secret_slots: ["token"],
  auth: ["bearer", "none"],
};

export const connectorDescriptor = z.object({
  name: z.string(),
  version: z.string(),
  published_version_id: id,
  secret_slots: z.array(z.string()),
  auth: z.array(z.string()),
});

const origin = urlWithoutLogin
  .refine((value) => new URL(value).href === `${new URL(value).origin}/`, {
    error: "must be an origin, such as https://receiver.example.com; the path belongs in the subscription",
  })
  .transform((value) => new URL(value).origin);

export const connectionRequest = z.strictObject({
  name,
  connector_version_id: id,
  config: z.strictObject({ baseUrl: origin, auth: oneOf(["bearer", "none"]) }),
  secretRef: z
    .strictObject({
      token: text(200)
        .optional()
        .describe("A secret's handle from WEAVE_SECRET_GRANTS, not the secret itself."),
    })
    .default({}),
  allowed_destinations: z.array(origin).max(32),
});

export const connection = z.object({
  id,
  name: z.string(),
  revision: z.int(),
  connector_version_id: id,
  config: z.object({ baseUrl: z.string(), auth: z.string() }),
  secretRef: z.record(z.string(), z.string()),
  allowed_destinations: z.array(z.string()),
  principal_id: id,
  created_at: time,
});

export const sourceBinding = z.object({
  id,
  connection_revision_id: id,
  source_kind: z.literal("outbox-subscription"),
  source_id: id,
  principal_id: id,
  source_fingerprint: z.string(),
  generation: z.int(),
  revoked: z.boolean(),
  created_at: time,
});
