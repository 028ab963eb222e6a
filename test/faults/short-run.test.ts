import { expect, test } from "vitest";
import { tracks } from "./faults.ts";
import { findLeaks } from "./leaks.ts";
import { brokenIn, runFaults } from "./run.ts";

test("one of each fault breaks no invariant", { timeout: 300_000 }, async () => {
  const report = await runFaults({ seed: 1, events: 1_000, faults: 1 });
  expect(brokenIn(report)).toEqual({});
  expect(Object.keys(report.injected).sort()).toEqual(
    Object.values(tracks)
      .flatMap(({ faults }) => Object.keys(faults))
      .sort(),
  );
  expect(report.figures.delivered + report.figures.parked).toBeGreaterThanOrEqual(1_000);
  for (const figure of ["events that raced their rollback", "rejected and closed", "replayed"])
    expect(report.figures[figure], figure).toBeGreaterThan(0);
});

test("the scan finds a secret that is split between pieces, or encoded", async () => {
  const secrets = {
    split: "whsec_first-value",
    hex: "second-value",
    base64: "third-value",
    absent: "fourth-value",
  };
  const pieces = ["a first-", "value", Buffer.from(secrets.hex).toString("hex"), btoa(secrets.base64)];
  expect(await findLeaks(secrets, pieces)).toEqual(["split", "hex", "base64"]);
});
