// Installs a peer's queue and fills it with a workload.
import { chunks } from "../rig/sample-data.ts";
import { jobOf } from "./jobs.ts";
import { queues } from "./libraries.ts";

const { peer, url, work } = JSON.parse(process.env.PEER);
const { addMany, close, unfinished } = await queues[peer](url);
for (const chunk of chunks(work.count, work.bytes)) await addMany(chunk.map((n) => jobOf(work, n)));
await close();
process.on("disconnect", () => process.exit()).send({ unfinished });
