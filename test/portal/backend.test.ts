import { expect, test } from "vitest";
import { explicitMode } from "../cli/terminal.ts";
import { runWeave } from "../harness/index.ts";
import { expectProblem, sharedInstallation } from "../harness/scenario.ts";

const weave = sharedInstallation();
const event = { type: "order.placed", data: {}, create_scope: true };
const link = { event_types: ["*"], create_scope: true };

async function backendOf(grants = ["backend"], given = undefined) {
  const tenant = given ?? (await weave.newTenant());
  const { token } = await tenant.member(grants);
  const post = (customer, path, body) =>
    tenant.request("POST", `${tenant.T}/projects/${customer}/environments/live/${path}`, body, token);
  const projects = async () =>
    (await tenant.ok("GET", `${tenant.T}/projects`)).items.map(({ name }) => name).sort();
  return { tenant, post, projects };
}

test("one role makes customers as it emits and issues links, once however many ask together", async () => {
  const { tenant, post, projects } = await backendOf();
  const responses = await Promise.all([
    ...Array.from({ length: 4 }, () => post("cus_1", "events", event)),
    post("cus_1", "portal-links", link),
    post("cus_2", "portal-links", link),
    post("cus_3", "events/batch", { events: [{ type: "a", data: 1 }], create_scope: true }),
  ]);
  expect(responses.map(({ status }) => status)).toEqual([202, 202, 202, 202, 201, 201, 202]);
  expect(await projects()).toEqual(["cus_1", "cus_2", "cus_3", "default"]);
  const E = `${tenant.T}/projects/cus_1/environments/live`;
  expect((await tenant.ok("GET", `${E}/events`)).items).toHaveLength(4);
  expect((await tenant.ok("GET", `${E}/session`, undefined, responses[4].body.token)).scope).toMatch(
    /cus_1\/live$/,
  );
  expect(
    (await tenant.ok("GET", `${tenant.T}/audit?action=environment.create`)).items.filter(
      ({ details }) => details.name === "live",
    ),
  ).toHaveLength(3);
});

test("nothing is made without the option, without the authority, or by a request that is refused", async () => {
  const { tenant, post, projects } = await backendOf();
  const publisher = await backendOf(["publisher"], tenant);
  const confined = await backendOf([{ role: "backend", scope: { project: "default" } }], tenant);
  expectProblem(await post("typo", "events", { ...event, create_scope: false }), 404, "WV-NOT-FOUND");
  expectProblem(await post("typo", "portal-links", { event_types: ["*"] }), 404, "WV-NOT-FOUND");
  expectProblem(
    await post("new", "portal-links", { ...link, event_types: ["run.transition"] }),
    403,
    "WV-FORBIDDEN",
  );
  expectProblem(await post("a%2Fb", "events", event), 422, "WV-VALIDATION");
  expectProblem(await post("a%00b", "events", event), 422, "WV-VALIDATION");
  expect((await publisher.post("new", "events", event)).body.message).toContain("scope.create");
  expectProblem(await confined.post("new", "events", event), 403, "WV-FORBIDDEN");
  expect(await projects()).toEqual(["default"]);
  expect((await confined.post("default", "events", event)).status).toBe(202);
});

test("a deleted customer is not brought back: the emit stores nothing, and the link is refused", async () => {
  const { tenant, post, projects } = await backendOf();
  for (const customer of ["whole", "part"]) await post(customer, "events", event);
  const { id } = await tenant.ok("POST", `${tenant.T}/projects`, { name: "whole" });
  await tenant.ok("DELETE", `${tenant.T}/projects/whole`);
  await tenant.ok("DELETE", `${tenant.T}/projects/part/environments/live`);

  for (const customer of ["whole", id, "part"]) {
    expect(await post(customer, "events", event)).toMatchObject({
      status: 202,
      body: { id: null, deliveries: 0 },
    });
    expect((await post(customer, "portal-links", link)).body).toMatchObject({
      status: 404,
      message: expect.stringContaining("deleted"),
    });
  }
  expect(await projects()).toEqual(["default", "part"]);
  await tenant.ok("POST", `${tenant.T}/projects`, { name: "whole" });
  expect((await post("whole", "events", event)).body.id).toEqual(expect.any(String));
});

test("the CLI changes only the portal settings that it is given, and stores origins in one spelling", async () => {
  const tenant = await weave.newTenant();
  const set = async (...flags) =>
    JSON.parse(
      (
        await runWeave(["portal", "set", ...flags, "--output", "json"], {
          env: explicitMode(weave.url, tenant),
        })
      ).stdout,
    );
  await set(
    "--origins",
    "HTTPS://App.Example.com:443/",
    "https://app.example.com",
    "--name",
    "Acme",
    "--theme",
    "Dark",
  );
  expect(await set("--accent-color", "#0F766E", "--reset", "name")).toMatchObject({
    origins: ["https://app.example.com"],
    name: null,
    theme: "dark",
    accent_color: "#0F766E",
  });
  expect((await set("--reset", "origins")).origins).toEqual([]);
});

test("a setting that could break out of the page or its policy is refused", async () => {
  const tenant = await weave.newTenant();
  const origins = [
    "*",
    "https://*",
    "https://*.com",
    "app.example.com",
    "https://a.example/path",
    "https://a;b.example",
    "null",
  ];
  for (const edit of [
    ...origins.map((origin) => ({ origins: [origin] })),
    { logo_url: "https://a,b.example/logo.svg" },
    { return_url: "javascript:alert(1)" },
    { accent_color: "red;display:none" },
  ]) {
    expect((await tenant.request("PATCH", `${tenant.T}/portal`, edit)).status, JSON.stringify(edit)).toBe(
      422,
    );
  }
  await tenant.ok("PATCH", `${tenant.T}/portal`, { name: "</script>$&" });
  const page = await (await fetch(`${weave.url}/console/${tenant.scope}/portal/`)).text();
  expect(JSON.parse(/type="application\/json">(.*?)<\/script>/.exec(page)[1]).name).toBe("</script>$&");
});

test("only a tenant's own origins may frame its portal and read responses to its links", async () => {
  const [tenant, stranger] = [await weave.newTenant(), await weave.newTenant()];
  const origins = ["https://app.example.com", "https://*.shops.example"];
  await tenant.ok("PATCH", `${tenant.T}/portal`, { origins });
  const framers = async (path) =>
    /frame-ancestors ([^;]*)/.exec(
      (await fetch(`${weave.url}/console/${path}`)).headers.get("content-security-policy"),
    )[1];
  expect(await framers(`${tenant.scope}/portal/deliveries`)).toBe(origins.join(" "));
  for (const path of [
    `${tenant.scope}/deliveries`,
    `${tenant.scope}/portal-links`,
    `${stranger.scope}/portal/`,
    "a%00/b/c/portal/",
  ]) {
    expect(await framers(path), path).toBe("'none'");
  }

  const { token } = await tenant.ok("POST", `${tenant.E}/portal-links`, link);
  const isShared = async (method, path, origin, bearer = token) => {
    const { headers } = await fetch(weave.url + path, {
      method,
      headers: { origin, authorization: `Bearer ${bearer}` },
    });
    return headers.get("access-control-allow-origin") === origin;
  };
  const S = `${tenant.E}/subscriptions`;
  for (const method of ["OPTIONS", "GET"]) {
    for (const origin of [origins[0], "https://tea.shops.example"])
      expect(await isShared(method, S, origin)).toBe(true);
    for (const origin of [
      "http://app.example.com",
      "https://app.example.com.test",
      "https://teashops.example",
      "https://tea.shops.example:8443",
    ]) {
      expect(await isShared(method, S, origin), origin).toBe(false);
    }
    expect(await isShared(method, `${stranger.E}/subscriptions`, origins[0])).toBe(false);
  }
  expect(await isShared("GET", S, origins[0], "wvp_expired")).toBe(true);
  expect(await isShared("GET", S, origins[0], tenant.token)).toBe(false);
  expect(await isShared("OPTIONS", `${tenant.E}/portal-links`, origins[0])).toBe(false);
});
