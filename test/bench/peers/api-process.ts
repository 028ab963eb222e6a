// A peer behind the API's own HTTP server library: one job for each request, answered after its commit.
import fastify from "fastify";
import { makeJob } from "./jobs.ts";
import { queues } from "./libraries.ts";

const { peer, url, target, poolSize } = JSON.parse(process.env.PEER);
const queue = await queues[peer](url, poolSize);
const server = fastify().post("/events", async ({ headers, body }, reply) => {
  if (headers.authorization !== `Bearer ${process.env.SECRET}`) return reply.code(401).send();
  const job = makeJob(target, JSON.stringify(body.data), body.type);
  await queue.add(job);
  return reply.code(202).send({ id: job.id });
});
process
  .on("disconnect", () => process.exit())
  .send({ url: await server.listen({ host: "127.0.0.1", port: 0 }) });
