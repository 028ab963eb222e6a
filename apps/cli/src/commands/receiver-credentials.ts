import { field } from "./definition.ts";

// Secrets come from files, so that they reach neither the shell's history nor the list of processes.
// biome-ignore format: a table
export const receiverCredentials = [
  field("--signing <scheme>", "with --url: hmac for a shared secret, or ed25519 for a public key"),
  field("--auth <type>", "with --url: how to authenticate to the receiver, basic or oauth2", "text", "auth.type"),
  field("--username <name>", "for basic", "text", "auth.username"),
  field("--password-file <file>", "for basic: a file with the password, or - for standard input", "secret-file", "auth.password"),
  field("--token-url <url>", "for oauth2: where to ask for access tokens", "text", "auth.token_url"),
  field("--client-id <id>", "for oauth2", "text", "auth.client_id"),
  field("--client-secret-file <file>", "for oauth2: a file with the client secret, or - for standard input", "secret-file", "auth.client_secret"),
  field("--oauth-scope <scopes>", "for oauth2: scopes, separated by spaces", "text", "auth.scope"),
  field("--audience <audience>", "for oauth2", "text", "auth.audience"),
  field("--client-auth-method <method>", "for oauth2: client_secret_basic or client_secret_post", "text", "auth.client_auth_method"),
  field("--client-certificate <file>", "with --url: a PEM client certificate, for mutual TLS", "pem-file", "tls.client_certificate"),
  field("--client-key <file>", "the client certificate's PEM private key", "pem-file", "tls.client_key"),
  field("--certificate-authority <file>", "with --url: PEM certificates to trust, in place of the public ones", "pem-file", "tls.certificate_authority"),
];
