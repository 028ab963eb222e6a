import { randomUUID } from "node:crypto";
import { afterAll, afterEach, test as anyTest, beforeAll, expect } from "vitest";
import { startWithSignIn } from "../harness/identity-provider.ts";
import { runWeave } from "../harness/processes.ts";
import { auditOf, testReceiver } from "../harness/scenario.ts";
import { chromiumPath, launchBrowser } from "./browser.ts";

const skipped = !chromiumPath && process.env.CI !== "true";
const test = anyTest.skipIf(skipped);
let weave;
let browser;

beforeAll(async () => {
  if (!skipped) [weave, browser] = await Promise.all([startWithSignIn(), launchBrowser()]);
});
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
afterAll(() => Promise.all([browser?.close(), weave?.stop()]));

async function addGroup(tenant, roles) {
  const group = await tenant.ok("POST", `${tenant.T}/principals`, { name: randomUUID(), kind: "group" });
  for (const role of roles) await tenant.ok("POST", `${tenant.T}/grants`, { principal_id: group.id, role });
  return group;
}

/** A tenant with a group for each list of roles, and the browser of someone in them all, at the provider's page. */
async function atProvider(rolesOfGroups = [["deployer", "viewer"]], { claims = {}, path = undefined } = {}) {
  const tenant = await weave.newTenant();
  const groups = [];
  for (const roles of rolesOfGroups) groups.push(await addGroup(tenant, roles));
  const login = randomUUID();
  const account = {
    name: "Support",
    email: `${login}@example.com`,
    groups: ["unknown-here", ...groups.map(({ name }) => name)],
    ...claims,
  };
  weave.provider.accounts.set(login, account);
  const page = await (await browser.newContext()).newPage();
  page.setDefaultTimeout(20_000);
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const begin = () => press("Sign in with your organization");
  await page.goto(`${weave.url}/console/${path ?? `${tenant.scope}/subscriptions`}`);
  await begin();
  const person = {
    tenant,
    groups,
    login,
    account,
    page,
    press,
    begin,
    name: `Support (${account.email})`,
    see: (text) => page.getByText(text).first().waitFor(),
    async logIn(as = login) {
      await page.getByLabel("Login").fill(as);
      await press("Continue");
    },
    /** A request as the console makes it. */
    call: (method, path, body?) =>
      page.evaluate(
        async ([method, path, body]) => {
          const response = await fetch(path, {
            method,
            headers: { authorization: "Bearer session" },
            body: JSON.stringify(body),
          });
          return { status: response.status, body: await response.json() };
        },
        [method, path, body],
      ),
    status: async () => (await person.call("GET", `${tenant.E}/subscriptions`)).status,
    cookie: async (name) => (await page.context().cookies()).find((one) => one.name === name),
    /** Sets columns of the person's rows in `tokens` or `sessions`. */
    backdate: (table, assignment) =>
      weave.db.sql(
        `update weave.${table} set ${assignment} where ${table === "tokens" ? "id" : "token_id"} in
           (select k.id from weave.tokens k join weave.principals p on p.id = k.principal_id where p.subject = $1)`,
        [login],
      ),
    waitForRecheck: () => person.backdate("sessions", "checked_at = now() - interval '301 seconds'"),
  };
  return person;
}

async function signedIn(...options) {
  const person = await atProvider(...options);
  await person.logIn();
  await person.see(person.name);
  return person;
}

/** Logs in, and returns the address that the provider sends the browser back to, which is not yet followed. */
async function heldCallback({ page, login }) {
  await page.getByLabel("Login").waitFor();
  let url = `${page.url()}?login=${login}`;
  while (!url.startsWith(weave.url))
    url = new URL((await page.request.get(url, { maxRedirects: 0 })).headers().location, url).href;
  return new URL(url);
}

test("a person signs in across two replicas, is named in the audit trail, and signs out", async () => {
  const person = await signedIn();
  const { tenant, page } = person;
  expect(page.url()).toBe(`${weave.url}/console/${tenant.scope}/subscriptions`);
  const cookie = await person.cookie("weave_session");
  expect(cookie).toMatchObject({ httpOnly: true, sameSite: "Strict" });

  const subscription = { name: "shop", url: (await testReceiver()).url, event_types: ["*"] };
  expect((await person.call("POST", `${tenant.E}/subscriptions`, subscription)).status).toBe(201);
  expect(await auditOf(tenant, "subscription.save")).toMatchObject([{ principal_name: person.name }]);
  expect((await person.call("GET", `${tenant.T}/grants`)).status).toBe(403);
  expect((await person.call("GET", `${weave.E}/subscriptions`)).status).toBe(403);
  const peopleIn = async ({ ok, T }) => (await ok("GET", `${T}/principals?kind=person`)).items;
  expect(await peopleIn(tenant)).toMatchObject([{ name: person.name, groups: [person.groups[0].name] }]);
  expect(await peopleIn(weave)).toEqual([]);

  const stored = JSON.stringify(
    await weave.db.sql("select s.*, a.details from weave.sessions s, weave.audit_records a"),
  );
  const seen = stored + weave.replicas.map((replica) => replica.output()).join();
  for (const secret of [cookie.value, weave.settings.WEAVE_OIDC_CLIENT_SECRET, ...weave.provider.issued])
    expect(seen).not.toContain(secret);

  const otherTab = await page.context().newPage();
  await otherTab.goto(page.url());
  await otherTab.getByText(person.name).waitFor();

  await person.press("Sign out");
  await person.see("Sign in with your organization");
  expect(await person.cookie("weave_session")).toBeUndefined();
  await page.context().addCookies([cookie]);
  expect(await person.status()).toBe(401);
  const { items } = await weave.ok("GET", `/admin/audit?principal_id=${(await peopleIn(tenant))[0].id}`);
  expect(items.map(({ action }) => action)).toEqual(["session.end", "session.start"]);
});

test("the cookie counts only for the console's own requests", async () => {
  const person = await signedIn();
  const cookie = `weave_session=${(await person.cookie("weave_session")).value}`;
  const send = async (path, headers, method = "GET") =>
    (await fetch(weave.url + path, { method, headers: { cookie, ...headers } })).status;
  const authorization = "Bearer session";
  for (const headers of [{}, { authorization, "sec-fetch-site": "same-site" }]) {
    expect(await send(`${person.tenant.E}/subscriptions`, headers)).toBe(401);
    await send("/auth/sign-out", headers, "POST");
  }
  expect(await send(`${person.tenant.E}/subscriptions`, { authorization })).toBe(200);
});

test("a wrong state and a replayed code are refused", async () => {
  const person = await atProvider();
  const { page } = person;
  const callback = await heldCallback(person);
  const pending = await person.cookie("weave_sign_in");
  const wrong = new URL(callback);
  wrong.searchParams.set("state", "another");
  await page.goto(wrong.href);
  await person.see("Sign in again");
  expect(await person.cookie("weave_session")).toBeUndefined();

  await page.goto(callback.href);
  await person.see(person.name);

  // Even with a copy of the cookie that began the sign-in.
  const replaying = await (await browser.newContext()).newPage();
  await replaying.context().addCookies([pending]);
  await replaying.goto(callback.href);
  await replaying.getByText("already used").waitFor();
  expect(await replaying.context().cookies()).toEqual([]);
});

test("an expired session ends, with its portal links, and signing in again returns to the page", async () => {
  const person = await signedIn();
  const { tenant } = person;
  const request = { event_types: ["*"], expires_in_seconds: 7 * 86_400 };
  const { body: link } = await person.call("POST", `${tenant.E}/portal-links`, request);
  expect(Date.parse(link.expires_at)).toBeLessThanOrEqual(Date.now() + 12 * 3_600_000);
  const linkStatus = async () =>
    (await tenant.request("GET", `${tenant.E}/session`, undefined, link.token)).status;
  expect(await linkStatus()).toBe(200);

  await person.backdate("tokens", "expires_at = now()");
  await person.see("Your session has ended");
  expect(await linkStatus()).toBe(401);
  await person.begin();
  await person.page.getByRole("heading", { name: "Subscriptions" }).waitFor();
});

test.each([true, false])(
  "a removed group's grants go at the next check, with refresh tokens: %s",
  async (offline) => {
    const person = await signedIn([["viewer"], ["deployer"]], { claims: { offline } });
    const { tenant, account } = person;
    const { body: link } = await person.call("POST", `${tenant.E}/portal-links`, { event_types: ["*"] });
    await person.waitForRecheck();
    // Both replicas ask at once, and the provider would end a session whose refresh token was used twice.
    expect(await Promise.all([1, 2, 3, 4].map(person.status))).toEqual([200, 200, 200, 200]);

    const removed = account.groups.pop();
    await person.waitForRecheck();
    expect((await tenant.request("GET", `${tenant.E}/session`, undefined, link.token)).status).toBe(403);
    expect((await person.call("GET", `${tenant.E}/portal-links`)).status).toBe(403);
    expect(await person.status()).toBe(200);
    expect((await weave.ok("GET", "/admin/audit?action=person.groups")).items[0].details).toEqual({
      added: [],
      removed: [removed],
    });

    weave.provider.isDown = true;
    await person.waitForRecheck();
    const whileDown = await person.status();
    weave.provider.isDown = false;
    expect([whileDown, await person.status()]).toEqual([503, 200]);

    weave.provider.accounts.delete(person.login);
    await person.waitForRecheck();
    expect(await person.status()).toBe(401);
  },
);

test("a reviewed subscription belongs to one group, and sends until that group loses its grants", async () => {
  const person = await signedIn([["tenant_admin"], ["deployer", "viewer"]]);
  const { tenant, groups } = person;
  const connection = await tenant.connect(await testReceiver());
  const request = {
    name: "ledger",
    connection_revision_id: connection.id,
    signing_slot: "token",
    path: "/hook",
    event_types: ["*"],
  };
  const save = () => person.call("POST", `${tenant.E}/subscriptions`, request);
  expect(await save()).toMatchObject({
    status: 403,
    body: { message: expect.stringContaining("one group") },
  });
  const grant = await tenant.ok("POST", `${tenant.T}/grants`, {
    principal_id: groups[1].id,
    role: "tenant_admin",
  });
  expect((await save()).body).toMatchObject({
    principal_id: groups[1].id,
    changed_by: { name: person.name },
  });
  const transfer = await person.call("POST", `${tenant.T}/subscriptions/transfer`, {
    from_principal_id: groups[1].id,
  });
  expect(transfer.body).toMatchObject({ transferred: 0, skipped: [{ name: "ledger" }] });

  await person.press("Sign out");
  await person.see("Sign in with your organization");
  await tenant.emit();
  await tenant.until({ status: "delivered" });
  expect(await tenant.ok("POST", `${tenant.T}/grants/${grant.id}/revoke`, {})).toMatchObject({
    dependent_subscriptions: 1,
  });
  await tenant.emit();
  await tenant.until({ code: "AUTHORITY_REVOKED" });
});

test("someone with no grant is refused, and so is a deactivated person until they are reactivated", async () => {
  const person = await atProvider([], { path: "" });
  const { tenant, account } = person;
  await person.logIn("unknown");
  await person.see("did not allow");
  await person.begin();
  await person.logIn();
  await person.see("None of your groups has access");
  expect(await weave.db.sql("select from weave.principals where subject = $1", [person.login])).toEqual([]);

  const env = {
    WEAVE_BASE_URL: weave.url,
    WEAVE_ACCESS_TOKEN: tenant.token,
    WEAVE_TENANT_ID: tenant.tenant_id,
  };
  const cli = async (line) =>
    JSON.parse((await runWeave(`${line} --output json`.split(" "), { env })).stdout);
  const group = await cli("principals create support --kind group");
  await cli(`grants create --principal-id ${group.id} --role operator`);
  account.groups.push("support");
  await person.begin();
  await person.see(person.name);
  await person.page.waitForURL(`${weave.url}/console/${tenant.scope}/home`);

  const principal_id = (await person.call("GET", `${tenant.E}/session`)).body.principal_id;
  expect((await weave.request("POST", "/admin/tokens", { principal_id })).status).toBe(422);
  await weave.ok("POST", `/admin/principals/${principal_id}/deactivate`, {});
  await person.page.reload();
  await person.begin();
  await person.see("Your access was deactivated");
  await cli(`principals reactivate ${principal_id}`);
  expect(await person.status()).toBe(401);
  await person.begin();
  await person.see(person.name);
});

test("over https the cookies are confined to the host, and the provider is sent the public address", async () => {
  const api = await weave.startApi({ WEAVE_PUBLIC_URL: "https://webhooks.example.com" });
  const { headers } = await fetch(`${api.url}/auth/sign-in`, { redirect: "manual" });
  expect(headers.get("set-cookie")).toMatch(
    /^__Host-weave_sign_in=.*; Path=\/; HttpOnly; Secure; SameSite=Lax$/,
  );
  expect(Object.fromEntries(new URL(headers.get("location")).searchParams)).toMatchObject({
    redirect_uri: "https://webhooks.example.com/auth/callback",
    code_challenge_method: "S256",
    nonce: expect.any(String),
  });
});

test("weave doctor tries the provider and the client's secret", async () => {
  const findings = async (more) => {
    const { stdout } = await runWeave(["doctor", "--output", "json"], {
      env: { ...weave.settings, ...more },
    });
    return JSON.parse(stdout).findings.filter(
      ({ check, status }) => check === "sign-in" || status === "fail",
    );
  };
  const line = (status, words) => [{ status, detail: expect.stringContaining(words) }];
  expect(await findings({})).toMatchObject(line("ok", `${weave.url}/auth/callback`));
  expect(await findings({ WEAVE_OIDC_CLIENT_SECRET: "wrong" })).toMatchObject(
    line("fail", "refused the client"),
  );
  expect(await findings({ WEAVE_OIDC_ISSUER: weave.url })).toMatchObject(line("fail", "could not be read"));
  expect(await findings({ WEAVE_PUBLIC_URL: "" })).toMatchObject(
    line("fail", "WEAVE_PUBLIC_URL: is required"),
  );
});
