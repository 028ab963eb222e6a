// Shared by the dispatcher and the receiver kit, so it imports no third-party package.
import type { FormatName, WireFormat } from "./format.ts";
import { plain } from "./plain.ts";
import { standard } from "./standard.ts";
import { weave } from "./weave.ts";

export { privateKeyFault, privateKeyFromBytes, publicKeyFault, publicKeyOf } from "./ed25519.ts";
export * from "./format.ts";
export { isSecretHeader } from "./header-secrecy.ts";
export { userAgent, withOwnHeaders } from "./own-headers.ts";
export { secretFromBytes } from "./standard-signatures.ts";

export const wireFormats: Record<FormatName, WireFormat> = { weave, standard, plain };
export { signingPeriods } from "./rotation.ts";
