// An application that has installed the package. It is compiled and run outside the checkout.
import { type EmitRequest, emit } from "weave-outbox/emit";
import { VerificationError, verify } from "weave-outbox/receiver";
import { createClient } from "weave-outbox/sdk";

const [baseUrl = "", token = ""] = process.argv.slice(2);
const weave = createClient({ baseUrl, token, tenant: "default", project: "default", environment: "default" });
const statuses: string[] = (await weave.listDeliveries()).items.map(({ status }) => status);

let refusal: string | undefined;
try {
  verify({ headers: {}, body: "{}" }, { secret: (await weave.revealSecret("my-app")).secret });
} catch (error) {
  if (error instanceof VerificationError) refusal = error.code;
}

// @ts-expect-error An event needs a type. This would compile if the types were lost.
export const incomplete: EmitRequest = { scope: "default/default/default", data: {} };

console.log(JSON.stringify({ statuses, refusal, emit: typeof emit }));
