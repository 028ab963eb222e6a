// An application that runs the library where the tests would run `weave dispatcher`. It never calls process.exit.

import { settingsSchema } from "@weave-outbox/runtime";
import { startWeave } from "@weave-outbox/server";

const options = Object.entries(process.env)
  .filter(([name]) => name in settingsSchema.shape && name !== "WEAVE_PORT")
  .map(([name, text]) => [
    name
      .slice("WEAVE_".length)
      .toLowerCase()
      .replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
    /^(\[|\d+$|true$|false$)/.test(text) ? JSON.parse(text) : text,
  ]);

const starting = startWeave(Object.fromEntries(options));
const hurry = new AbortController();
let signals = 0;
process.on("SIGTERM", async () => {
  if (++signals > 1) hurry.abort();
  await (await starting).stop({ signal: hurry.signal });
});
