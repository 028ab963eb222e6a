import { findServer } from "./server.ts";

export default async function () {
  const server = await findServer();
  console.log(`PostgreSQL: ${server.source}`);
  process.env.WEAVE_TEST_DATABASE_URL = server.url;
  return async () => {
    await server.stop();
  };
}
