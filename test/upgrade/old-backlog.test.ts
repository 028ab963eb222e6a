import { migrate } from "@weave-outbox/store";
import { expect, onTestFinished, test } from "vitest";
import { eventually, startWeave } from "../harness/index.ts";
import { testReceiver } from "../harness/scenario.ts";
import { readRecording, summarize } from "./recording.ts";
import { createReleasedDatabase, settingsOf } from "./released-database.ts";

test("a backlog that release 0.1.0 left forty days ago is sent after the upgrade, and none of it expires", async () => {
  const receiver = await testReceiver();
  const recording = readRecording(receiver.url, 40 * 86_400_000);
  const db = await createReleasedDatabase({ recording });
  await migrate(db.url);
  const incidents = () =>
    db.sql("select delivery_id from weave.incidents where code <> 'AUTHORITY_REVOKED' order by 1");
  const before = await incidents();
  const dispatcher = await startWeave("dispatcher", settingsOf(db, recording));
  onTestFinished(() => dispatcher.kill().then(() => db.drop()));

  const eventsAt = (sends, path) =>
    new Set(sends.filter((sent) => sent.path === path).map(({ event }) => event));
  for (const path of ["/pending", "/behind-retry"]) {
    const wanted = eventsAt(recording.sends.started, path);
    expect(wanted.size).toBeGreaterThan(0);
    await eventually(() => expect(eventsAt(receiver.requests.map(summarize), path)).toEqual(wanted));
  }
  expect(await incidents()).toEqual(before);
});
