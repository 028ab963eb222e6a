// How a subscription by URL proves itself to its receiver, and whom it trusts.
import { z } from "zod";
import { oneOf, text, time } from "./fields.ts";
import { urlWithoutLogin } from "./targets.ts";

const signings = ["hmac", "ed25519"] as const;
const clientAuthMethods = ["client_secret_basic", "client_secret_post"] as const;

const textOrEmpty = z
  .string()
  .max(2_048)
  .refine((value) => !/[\p{Cc}\p{Cs}]/u.test(value), "must not hold control characters");

export const basicAuthRequest = z.strictObject({
  type: z.literal("basic"),
  username: textOrEmpty.refine((value) => !value.includes(":"), "must not hold a colon"),
  password: textOrEmpty
    .optional()
    .describe("It is never returned. If you leave it out, the stored value is kept."),
});

export const oauth2Request = z.strictObject({
  type: z.literal("oauth2"),
  token_url: urlWithoutLogin,
  client_id: text(2_048),
  client_secret: text(2_048)
    .optional()
    .describe(
      "It is never returned. If you leave it out, the stored value is kept, unless token_url changes.",
    ),
  scope: text(2_048).nullish().describe("Scopes, separated by spaces."),
  audience: text(2_048).nullish(),
  client_auth_method: oneOf(clientAuthMethods)
    .optional()
    .describe(
      "Whether the client's id and secret go in the Authorization header, the default, or in the form.",
    ),
});

const authRequest = z.preprocess(
  // As with every other choice, letter case does not matter.
  (auth: z.input<typeof basicAuthRequest | typeof oauth2Request>) =>
    typeof auth?.type === "string" ? { ...auth, type: auth.type.toLowerCase() } : auth,
  z.discriminatedUnion("type", [basicAuthRequest, oauth2Request], {
    error: "must have the type basic or oauth2",
  }),
);

export const authEdit = z
  .strictObject({ ...basicAuthRequest.shape, ...oauth2Request.shape, type: oneOf(["basic", "oauth2"]) })
  .partial()
  .nullish()
  .describe("Fields that are left out keep their values, unless the type changes. Null removes it.");

function pem(maxLength: number, description: string): z.ZodOptional<z.ZodNullable<z.ZodString>> {
  return z
    .string()
    .max(maxLength)
    .nullish()
    .describe(`${description} If you leave it out, the stored value is kept. Null removes it.`);
}

export const tlsRequest = z.strictObject({
  client_certificate: pem(32_768, "PEM: the certificate, and any intermediates."),
  client_key: pem(32_768, "PEM: the certificate's private key, not encrypted. Never shown again."),
  certificate_authority: pem(
    65_536,
    "PEM: what to trust for this receiver, in place of the public authorities.",
  ),
});

export const credentialRequestFields = {
  signing: oneOf(signings)
    .optional()
    .describe(
      "How requests are signed. ed25519 needs format standard, cloudevents or slack. If you leave it out, a new subscription uses hmac and an existing one keeps its setting.",
    ),
  auth: authRequest.nullish().describe("If you leave it out, the stored value is kept. Null removes it."),
  tls: tlsRequest.nullish().describe("If you leave it out, the stored value is kept. Null removes it."),
};

export const shownBasicAuth = z.object({
  type: z.literal("basic"),
  username: z
    .string()
    .nullable()
    .describe("The user name. Null if the password is empty, because the user name is then the secret."),
});

export const shownOauth2 = z.object({
  type: z.literal("oauth2"),
  token_url: z.string(),
  client_id: z.string(),
  scope: z.string().nullable(),
  audience: z.string().nullable(),
  client_auth_method: z.enum(clientAuthMethods),
});

const shownAuth = z.discriminatedUnion("type", [shownBasicAuth, shownOauth2]);

export const shownCertificate = z.object({
  subject: z.string(),
  issuer: z.string(),
  expires_at: time,
  fingerprint_sha256: z.string(),
});

export const shownTls = z.object({
  client_certificate: shownCertificate.nullable(),
  certificate_authority: z.array(shownCertificate).nullable(),
});

export const shownCredentialFields = {
  signing: z.enum(signings),
  public_key: z.string().nullable().describe("With ed25519: the whpk_ key that verifies its signatures."),
  auth: shownAuth.nullable(),
  tls: shownTls.nullable(),
};

export type AuthRequest = z.output<typeof authRequest>;
export type TlsRequest = z.output<typeof tlsRequest>;
export type ShownAuth = z.output<typeof shownAuth>;
export type ShownCertificate = z.output<typeof shownCertificate>;
export type ShownTls = z.output<typeof shownTls>;

/** What is stored, encrypted, under the purpose `auth`. */
export type ReceiverAuth = Required<AuthRequest>;
export type OAuth2Client = Extract<ReceiverAuth, { type: "oauth2" }>;

/** What is stored, encrypted, under the purpose `tls`. All of it is PEM. */
export interface ReceiverTls {
  certificate?: string;
  key?: string;
  authority?: string;
}

export type SecretPurpose = "signing" | "headers" | "auth" | "tls";
