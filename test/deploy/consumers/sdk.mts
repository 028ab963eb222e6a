import { createClient, rawJson } from "@weave-outbox/sdk";

const [baseUrl = "", token = ""] = process.argv.slice(2);
const weave = createClient({ baseUrl, token, tenant: "default", project: "default", environment: "default" });
const { id } = await weave.emitEvent({ type: "by.sdk", data: rawJson('{"n":1152921506151679042}') });
const event = await weave.readEvent(id);

// @ts-expect-error An id is a string. This would compile if the types were lost.
export const wrong: number = event.id;

console.log(event.data.text);
