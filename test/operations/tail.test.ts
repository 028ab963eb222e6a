import { expect, onTestFinished, test } from "vitest";
import { eventually, spawnWeave } from "../harness/index.ts";
import { sharedInstallation, testReceiver } from "../harness/scenario.ts";

const weave = sharedInstallation();

async function tail(tenant, token, ...flags) {
  const scope = ["--tenant", tenant.tenant_id, "--project", "default", "--environment", "default"];
  const { child, printed, exited } = spawnWeave(
    ["deliveries", "tail", "--base-url", weave.url, ...scope, ...flags],
    {
      WEAVE_ACCESS_TOKEN: token,
    },
  );
  onTestFinished(() => child.kill());
  await eventually(() => printed.stderr.includes("Following"));
  return { printed, exited, lines: () => printed.stdout.split("\n").slice(0, -1) };
}

test("it shows each change once, even of a delivery that newer ones have buried", async () => {
  const receiver = await testReceiver();
  await weave.subscribeByUrl(receiver, { event_types: ["quick"] });
  await weave.subscribeByUrl(receiver, { name: "held", event_types: ["held"] });
  await weave.ok("POST", `${weave.E}/subscriptions/held/pause`);
  await weave.emitMany(15, "quick");
  await weave.until({ status: "delivered" }, 15);

  const { lines } = await tail(weave, weave.token, "--output", "json");
  const seen = (type) =>
    lines()
      .map((line) => JSON.parse(line))
      .filter(({ event_type }) => event_type === type);
  const delivered = (type) => seen(type).filter(({ status }) => status === "delivered");
  await weave.emit("held");
  await weave.emitMany(130, "quick");
  await eventually(() => delivered("quick").length >= 140);
  expect(seen("held")).toMatchObject([{ status: "pending" }]);

  await weave.ok("POST", `${weave.E}/subscriptions/held/resume`);
  await eventually(() => delivered("held").length === 1);
  expect(delivered("quick")).toHaveLength(140);
  expect(new Set(lines()).size).toBe(lines().length);
});

test("it follows one subscription, and ends when its token is revoked", async () => {
  const tenant = await weave.newTenant();
  await tenant.subscribeByUrl(await testReceiver());
  await tenant.subscribeByUrl(await testReceiver(() => 500), {
    name: "orders",
    retry: { delays_seconds: [] },
  });
  const operator = await tenant.member(["operator"]);
  const { lines, printed, exited } = await tail(
    tenant,
    operator.token,
    "--subscription",
    "orders",
    "--all-projects",
  );
  await tenant.emit("order.paid");
  await eventually(() =>
    expect(lines().at(-1)).toMatch(/incident +RECEIVER_FAILURE +1 +order.paid +orders$/),
  );
  expect(lines().filter((line) => !line.endsWith("orders"))).toEqual([]);

  await tenant.ok("POST", `${tenant.T}/principals/${operator.id}/deactivate`, {});
  expect(await exited).toBe(1);
  expect(printed.stderr).toContain("WV-UNAUTHENTICATED");
});
