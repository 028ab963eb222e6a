import { expect } from "vitest";
import { consoleUrl } from "./browser.ts";
import {
  button,
  dialog,
  field,
  follow,
  open,
  openPage,
  page,
  phone,
  receiver,
  rowsAre,
  see,
  shop,
  status,
  test,
  weave,
} from "./driver.ts";

const unfold = (heading) => dialog().locator("summary", { hasText: heading }).click();
const fact = (label) =>
  page
    .locator(".facts > div", { has: page.getByText(label, { exact: true }) })
    .locator("dd")
    .textContent();

async function edit(heading?) {
  await button("Edit").click();
  if (heading) await unfold(heading);
}

async function save() {
  await button("Save").click();
  await dialog().waitFor({ state: "detached" });
}

async function addPair(noun, name, value) {
  await button(`Add ${noun}`).click();
  await field(`Name of new ${noun}`).last().fill(name);
  await field(`Value of new ${noun}`).last().fill(value);
}

async function nextRequest(tenant) {
  const before = receiver.requests.length;
  await tenant.emit();
  return (await receiver.received(before + 1)).at(-1);
}

test("a colleague's edit is shown as a conflict, and saving again keeps it", async () => {
  const tenant = await shop();
  const colleague = await tenant.member(["deployer", "viewer"]);
  await openPage(tenant, "subscriptions/shop");
  await edit("Format, retries");
  await field("Timeout, in seconds").fill("15");
  const url = `${receiver.url}/theirs`;
  const { changed_by } = await tenant.ok(
    "PATCH",
    tenant.S,
    { url, metadata: { team: "red" } },
    colleague.token,
  );
  await page.locator(".page-head").getByText(url).waitFor();
  await button("Save").click();
  const conflict = await dialog().getByRole("alert").textContent();
  expect(conflict).toContain(changed_by.name);
  expect(conflict).toContain(`URL: ${receiver.url}/hook → ${url}`);
  expect(await tenant.read()).toMatchObject({ revision: 2, timeout_seconds: null });
  await save();
  expect(await tenant.read()).toMatchObject({ url, metadata: { team: "red" }, timeout_seconds: 15 });
});

test("saving does not enable what a colleague has disabled, or reach a namesake of what they deleted", async () => {
  const tenant = await shop();
  await openPage(tenant, "subscriptions/shop");
  await edit();
  await field("Description").fill("Orders");
  await tenant.ok("POST", `${tenant.S}/disable`);
  await save();
  await see("Saved. It is still disabled.");
  expect(await tenant.read()).toMatchObject({ enabled: false, description: "Orders" });

  await edit();
  await field("Description").fill("Meant for the old one");
  await tenant.ok("DELETE", tenant.S);
  await tenant.subscribeByUrl(receiver, { name: "shop" });
  await button("Save").click();
  await dialog().getByText("This subscription was deleted.").waitFor();
  expect(await tenant.read()).toMatchObject({ description: null });
});

test("a form that is saved untouched changes nothing, whatever it cannot show", async () => {
  const tenant = await shop(204, {
    description: " Two\r\nlines ",
    metadata: { " padded ": " value ", empty: "" },
    headers: { "X-Key": "one" },
    retry: { factor: 3 },
    statuses: [204],
    header_prefix: "svix",
  });
  await openPage(tenant, "subscriptions/shop");
  await edit();
  await save();
  await see("Nothing was changed.");
  expect(await tenant.read()).toMatchObject({ revision: 1 });
});

test("headers are added, replaced and removed one by one", async () => {
  const tenant = await shop();
  await openPage(tenant, "subscriptions/shop");
  for (const [name, value] of [
    ["X-First", "one"],
    ["X-Second", "two"],
    ["X-Third", "three"],
  ]) {
    await edit("Headers");
    await addPair("header", name, value);
    await save();
    await page.locator(".facts").getByText(name).waitFor();
  }
  expect((await nextRequest(tenant)).headers).toMatchObject({
    "x-first": "one",
    "x-second": "two",
    "x-third": "three",
  });
  await edit("Headers");
  await button("Remove X-First").click();
  await field("Value of X-Second").fill("new");
  await save();
  const { headers } = await nextRequest(tenant);
  expect([headers["x-first"], headers["x-second"], headers["x-third"]]).toEqual([undefined, "new", "three"]);
});

test("a customer describes, edits, disables, enables and deletes, and the history says who changed what", async () => {
  const tenant = await weave.newTenant();
  const S = `${tenant.E}/subscriptions/mine`;
  await open((await tenant.ok("POST", `${tenant.E}/portal-links`, { event_types: ["invoice.*"] })).url);
  await follow("Subscriptions");
  await button("New subscription").click();
  await field("Name").fill("mine");
  await field("URL").fill(receiver.url);
  await field("Description").fill("Our ledger");
  await field("invoice.*").check();
  await unfold("Format, retries");
  await field("Disable after failing for, in days").fill("5");
  await unfold("Metadata");
  await addPair("entry", "team", "red");
  await addPair("entry", "floor", "3");
  await button("Create subscription").click();
  await button("Done").click();
  const created = { description: "Our ledger", disable_after_days: 5, metadata: { team: "red", floor: "3" } };
  expect(await tenant.ok("GET", S)).toMatchObject(created);

  await tenant.ok("PATCH", S, { timeout_seconds: 9 });
  await follow("mine");
  await edit("Metadata");
  await button("Remove floor").click();
  await unfold("Format, retries");
  await field("Disable after failing for, in days").fill("");
  await save();
  await see("Version 3");
  const [third, second] = await page.locator(".timeline li").allTextContents();
  expect(third).toMatch(/Your team.*After failing for 5 days → Never.*→ team = red$/);
  expect(second).toMatch(/Support.*Timeout: Default → 9 s$/);

  await button("Disable").click();
  await button("Disable", dialog()).click();
  await status("Disabled");
  await button("Enable").click();
  await status("Not tried yet");
  await button("Delete").click();
  await button("Delete", dialog()).click();
  await see("No subscriptions yet");
  expect((await tenant.request("GET", S)).status).toBe(404);
});

test("a subscription on a reviewed connection is edited on that connection", async () => {
  const tenant = await weave.newTenant();
  const { connection_revision_id } = await tenant.subscribe(receiver, { name: "shop" });
  await openPage(tenant, "subscriptions/shop");
  await edit();
  await field("Path").fill("/other");
  await save();
  await see("Path: /hook → /other");
  expect(await tenant.ok("GET", `${tenant.E}/subscriptions/shop`)).toMatchObject({ connection_revision_id });
});

test("a new subscription cannot take a name that is in use", async () => {
  const tenant = await shop();
  await openPage(tenant, "subscriptions");
  await button("New subscription").click();
  await field("Name").fill("shop");
  await field("URL").fill(`${receiver.url}/elsewhere`);
  await field("Event types").fill("*");
  await button("Create subscription").click();
  await see("Name: A subscription has this name already.");
  expect(await tenant.read()).toMatchObject({ revision: 1 });
});

test("durations are exact", async () => {
  const tenant = await shop(204, {
    retry: { delays_seconds: [90, 100, 5_400, 90_000.1] },
    timeout_seconds: 12.5,
  });
  await openPage(tenant, "subscriptions/shop");
  expect(await fact("Retries")).toBe("After 1 min 30 s, 1 min 40 s, 1 h 30 min, 1 day 1 h 0.1 s");
  expect(await fact("Timeout")).toBe("12.5 s");
});

test("on a phone, a fault in a closed section is named in plain words, in view, with its field", async () => {
  const tenant = await shop();
  await openPage(tenant, "subscriptions/shop", phone);
  const isUncovered = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  };
  const notDelays =
    "Retry delays: must be seconds separated by commas, such as 5, 30, 300, or the word none.";
  for (const [label, typed, message] of [
    ["Retry delays", ",", notDelays],
    ["Retry delays", "1.2.3", notDelays],
    ["Retry delays", "5, 99999999", "Retry delays: must be at most 2592000."],
    ["Timeout, in seconds", "31", "Timeout, in seconds: must be at most 30."],
    ["Requests a second", "1e", "Requests a second: must be a number."],
  ]) {
    await edit("Format, retries");
    await field(label).clear();
    await field(label).pressSequentially(typed);
    await unfold("Format, retries");
    await button("Save").click();
    const alert = dialog().getByRole("alert");
    expect((await alert.textContent()).trim()).toBe(message);
    expect([await alert.evaluate(isUncovered), await field(label).evaluate(isUncovered)]).toEqual([
      true,
      true,
    ]);
    await button("Cancel").click();
  }
  await edit("Headers");
  await addPair("header", "Host", "example.com");
  await button("Save").click();
  await see("Headers, Host: is a header that Weave sets.");
  expect(await tenant.read()).toMatchObject({ revision: 1 });
});

test("a subscription is called healthy only once it has been tried", async () => {
  const tenant = await shop();
  await openPage(tenant, "subscriptions");
  await rowsAre(["shop"]);
  await see("Not tried yet");
  await follow("shop");
  await status("Not tried yet");
  await button("Send test event").click();
  await status("Healthy");
});

test("a token that can disable but not enable is told so before, and whom to ask after", async () => {
  const tenant = await shop();
  const { token } = await tenant.member(["deployer"]);
  await open(consoleUrl(weave, tenant, "subscriptions/shop", token));
  await button("Disable").click();
  await see("This token cannot enable it again: that also needs the viewer role.");
  await button("Disable", dialog()).click();
  await see("Ask someone who also has the viewer role.");
  expect(await button("Enable").count()).toBe(0);
  expect((await tenant.request("POST", `${tenant.S}/enable`, {}, token)).status).toBe(403);
  await tenant.ok("POST", `${tenant.S}/enable`, {}, (await tenant.member(["deployer", "viewer"])).token);
});

test.for(["standard", "plain", "weave"])(
  "rotating a %s secret shows both, and which signs until when",
  async (format) => {
    const tenant = await shop(204, { format });
    await openPage(tenant, "subscriptions/shop", { timezoneId: "UTC" });
    await button("Rotate").click();
    await button("Rotate secret").click();
    await button("Done").waitFor();
    const { secret, previous } = await tenant.ok("GET", `${tenant.S}/secret`);
    const changeOver = new Date(previous[0].expires_at).toLocaleString("en", {
      dateStyle: "medium",
      timeZone: "UTC",
    });
    const [fresh, old] = await dialog().locator(".well").allTextContents();
    expect(fresh).toContain(
      `${secret}${format === "standard" ? "It signs every request now" : `It starts signing on ${changeOver}`}`,
    );
    expect(old).toContain(`${tenant.saved.secret}It signs every request until ${changeOver}`);

    await button("Done").click();
    await button("Rotate").click();
    await field("Keep signing with the old secret").selectOption("Not at all: change over now");
    await button("Rotate secret").click();
    await button("Done").waitFor();
    expect(await dialog().locator(".well").allTextContents()).toEqual([
      expect.stringContaining("It signs every request now"),
    ]);
  },
);

test("a secret on show is withdrawn when someone else rotates it", async () => {
  const tenant = await shop();
  await openPage(tenant, "subscriptions/shop");
  await button("Reveal").click();
  await see(tenant.saved.secret);
  const { secret } = await tenant.ok("POST", `${tenant.S}/secret/rotate`, { expire_previous: true });
  await see("The secret has been replaced");
  expect(await page.locator("main").textContent()).not.toContain(tenant.saved.secret);
  await button("Reveal again").click();
  await see(secret);
});
