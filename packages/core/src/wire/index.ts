// Shared by the dispatcher and the receiver kit, so it imports no third-party package.
import { cloudevents } from "./cloudevents.ts";
import type { WireFormat } from "./format.ts";
import type { FormatName } from "./format-names.ts";
import { plain } from "./plain.ts";
import { slack } from "./slack.ts";
import { standard } from "./standard.ts";
import { weave } from "./weave.ts";

export { privateKeyFault, privateKeyFromBytes, publicKeyFault, publicKeyOf } from "./ed25519.ts";
export * from "./format.ts";
export * from "./format-names.ts";
export { isSecretHeader } from "./header-secrecy.ts";
export { userAgent, withOwnHeaders } from "./own-headers.ts";
export { secretFromBytes } from "./standard-signatures.ts";

export const wireFormats: Record<FormatName, WireFormat> = { weave, standard, plain, cloudevents, slack };
export { signingPeriods } from "./rotation.ts";
