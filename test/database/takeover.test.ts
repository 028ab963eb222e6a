import { expect, onTestFinished, test } from "vitest";
import { eventually, shortLeases, startInstallation } from "../harness/index.ts";
import { testReceiver } from "../harness/scenario.ts";

test("another dispatcher delivers what a frozen one held, and the late failure does not undo that", async () => {
  const weave = await startInstallation({ env: shortLeases });
  onTestFinished(weave.stop);
  const frozen = weave.dispatcher;
  const receiver = await testReceiver(() => {
    if (receiver.requests.length > 1) return 204;
    frozen.signal("SIGSTOP");
    return 500;
  });
  await weave.subscribeByUrl(receiver, { retry: { delays_seconds: [1, 1] } });
  await weave.emit();
  await receiver.received(1);
  await weave.startDispatcher();
  const [delivery] = await weave.until({ status: "delivered" });

  frozen.signal("SIGCONT");
  await eventually(async () => (await frozen.metric("weave_fenced_out_total")) === 1);
  expect(await weave.deliveries()).toEqual([delivery]);
  expect((await weave.attempts(delivery)).map(({ outcome }) => outcome)).toEqual(["ACK_UNKNOWN", "ACK"]);
  expect(receiver.requests).toHaveLength(2);
});
