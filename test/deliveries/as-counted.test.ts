import { expect, onTestFinished, test } from "vitest";
import { explicitMode, openTerminal } from "../cli/terminal.ts";
import { expectProblem, sharedInstallation } from "../harness/scenario.ts";
import { dataOf, numbered, shop, workThrough } from "./fixtures.ts";

const weave = sharedInstallation();
const patient = { retry: { delays_seconds: [3_600, 3_600] } };

test.each(["deliveries/close", "deliveries/retry", "subscriptions/orders/replay"])(
  "%s leaves out what arrived or was parked after it was counted",
  async (action) => {
    const { tenant, act, emit, settled } = await shop(weave, () => 400);
    const path = `${tenant.E}/${action}`;
    await emit(numbered("a", 3));
    await settled(3);
    await act("pause");
    await emit(numbered("b", 20));
    const { processed, as_of } = await tenant.ok("POST", path, { dry_run: true });
    await emit(numbered("c", 20));
    await act("resume");
    await settled(43);
    await act("pause");

    expect(processed).toBe(3);
    // A cursor from the very start stands in for the second request of a long run.
    const cursor = `00000000-0000-0000-0000-000000000000.${Date.parse(as_of)}`;
    expect(await tenant.ok("POST", path, { cursor, dry_run: true })).toMatchObject({ processed: 3, as_of });
    expect(await workThrough(tenant, path, { as_of })).toMatchObject({ processed: 3 });
    expect(await tenant.deliveries({ closed: false })).toHaveLength(40);
  },
);

test("hastening and closing leave out what failed, or was retried, after the count", async () => {
  const { tenant, receiver, act, emit, save, all, fix, settled } = await shop(weave, () => 400);
  await emit(["a1"]);
  await settled(1);
  await save(receiver, patient);
  await emit(["b1"]);
  await tenant.until({ status: "retry" });
  await act("pause");
  await emit(["c1"]);
  const { as_of } = await tenant.ok("POST", `${tenant.E}/deliveries/hasten`, { dry_run: true });
  await act("resume");
  await tenant.until({ status: "retry" }, 2);
  await act("pause");
  await fix((await tenant.deliveries({ status: "incident" }))[0], "retry");

  expect(await all("hasten", { dry_run: true })).toEqual({ processed: 3 });
  expect(await all("hasten", { as_of })).toEqual({ processed: 1 });
  expect(await all("close", { as_of, status: "retry" })).toEqual({ processed: 1 });
});

test("a bulk action takes every filter of the list, and each group of incidents has its own", async () => {
  const { tenant, emit, all, settled } = await shop(weave, (request, response) => {
    const kind = dataOf(request)[0];
    return kind === "c" ? void response.destroy() : { a: 503, b: 404 }[kind];
  });
  await emit(numbered("a", 9));
  await emit(["c1", "c2"], "orders.made");
  await emit(["b1"], "order.paid");
  await settled(12);

  const { groups } = await tenant.ok("GET", `${tenant.E}/incident-groups`);
  expect(groups.sort((a, b) => b.count - a.count)).toMatchObject([
    { count: 9, code: "RECEIVER_FAILURE", http_status: 503, reason: null },
    { count: 2, code: "DELIVERY_FAILED", http_status: null, reason: "reset" },
    { count: 1, code: "RECEIVER_FAILURE", http_status: 404, reason: null },
  ]);
  const named = groups.map(({ subscription, code, http_status, reason, count }) => [
    { subscription, code, closed: false, ...(http_status ? { http_status } : { reason }) },
    count,
  ]);
  for (const [filter, count] of [
    ...named,
    [{ http_status: 404 }, 1],
    [{ event_type: "order.*" }, 10],
    [{ event_type: "order.*", subscription: "orders" }, 10],
    [{ event_type: "order.*", status: "incident" }, 10],
    [{ event_type: "*" }, 12],
    [{ event_type: "order_.*" }, 0],
    [{ status: "delivered" }, 0],
    [{ closed: true }, 0],
  ]) {
    const what = JSON.stringify(filter);
    expect(await tenant.deliveries(filter), what).toHaveLength(count);
    for (const remedy of ["retry", "close"])
      expect(await all(remedy, { ...filter, dry_run: true }), what).toEqual({ processed: count });
    expect(await all("hasten", filter), what).toEqual({ processed: 0 });
  }
});

test("a range that runs backwards, and a count from the future, are explained", async () => {
  const { tenant } = await shop(weave);
  const backwards = { since: "2026-10-20", until: "2026-10-19" };
  const listed = await tenant.request("GET", `${tenant.E}/deliveries?${new URLSearchParams(backwards)}`);
  expectProblem(listed, 422, "WV-VALIDATION", "/until");
  for (const action of ["deliveries/close", "deliveries/hasten", "subscriptions/orders/replay"]) {
    const post = (body) => tenant.request("POST", `${tenant.E}/${action}`, body);
    expectProblem(await post(backwards), 422, "WV-VALIDATION", "/until");
    expectProblem(await post({ as_of: "2100-01-01" }), 422, "WV-VALIDATION", "/as_of");
  }
});

test("the CLI's dry run says how to act on just what it counted", async () => {
  const { tenant, emit, settled } = await shop(weave, () => 404);
  const cli = openTerminal(explicitMode(weave.url, tenant));
  onTestFinished(cli.close);
  await emit(["a1"]);
  await settled(1);
  const command = "deliveries close-all --event-type order.* --http-status 404 --closed false";
  const [asOf] = /--as-of \S+/.exec((await cli.run(`${command} --dry-run`)).stderr);
  await emit(["a2"]);
  await settled(2);
  expect(await cli.json(`${command} ${asOf}`)).toMatchObject({ processed: 1 });
});
