import { createRequire } from "node:module";
import { type EmitRequest, emit } from "@weave-outbox/emit";

// The application brings its own driver.
const [driver = "", databaseUrl] = process.argv.slice(2);
const client = new (createRequire(import.meta.url)(driver).Client)(databaseUrl);
await client.connect();
await client.query("begin");
const id: string = await emit(client, { scope: "default/default/default", type: "by.emit", data: {} });
await client.query("commit");
await client.end();

// @ts-expect-error An event needs a type. This would compile if the types were lost.
export const incomplete: EmitRequest = { scope: "default/default/default", data: {} };

console.log(id);
