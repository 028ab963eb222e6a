import axe from "axe-core";
import { expect } from "vitest";
import { loaded } from "./browser.ts";
import {
  button,
  dialog,
  field,
  follow,
  openPage,
  page,
  phone,
  receiver,
  see,
  test,
  weave,
} from "./driver.ts";

const row = (text) => page.getByRole("row").filter({ hasText: text });
const submit = async (name) => {
  await button(name, dialog()).click();
  await dialog().waitFor({ state: "detached" });
};

test("an administrator adds a service, grants it a role, issues and revokes its token, and reads the trail", async () => {
  const tenant = await weave.newTenant();
  await openPage(tenant, "access?tab=member");
  await button("New service").click();
  await field("Name").fill("billing");
  await submit("Add");
  await button("Grant a role").click();
  await field("Role").selectOption("publisher");
  await field("Project").fill("nowhere");
  await button("Grant", dialog()).click();
  await see("There is no project");
  await field("Project").fill("default");
  await submit("Grant");
  await button("New token").click();
  await button("Issue token").click();
  const token = await dialog().locator("code").textContent();
  await submit("Done");
  const emit = async () =>
    (await tenant.request("POST", `${tenant.E}/events`, { type: "a", data: 1 }, token)).status;
  expect(await emit()).toBe(202);

  await follow("billing");
  await row("publisher").getByText("default").waitFor();
  await button("Tokens").click();
  await row("Unnamed").waitFor();
  await button("Revoke").click();
  await submit("Revoke");
  expect(await emit()).toBe(401);

  await button("Audit").click();
  await button("Show everyone's").click();
  await field("Action").fill("token.revoke");
  await field("Action").press("Enter");
  await expect
    .poll(() => page.locator("tbody tr").allInnerTexts(), { timeout: 20_000 })
    .toEqual([expect.stringMatching(/bootstrap\s+token.revoke/)]);
});

test("revoking a grant first shows what would stop sending, and every list fits a phone", async () => {
  const tenant = await weave.newTenant();
  const owner = await tenant.member(["tenant_admin", "deployer", "viewer"]);
  await tenant.subscribe(receiver, {}, owner.token);
  const group = { name: `<img src=x onerror=alert(1)>${"x".repeat(80)}`, kind: "group" };
  const [first, again] = await Promise.all(
    [1, 2].map(() => tenant.ok("POST", `${tenant.T}/principals`, group)),
  );
  expect(again).toEqual(first);

  await openPage(tenant, `access?tab=grants&principal=${owner.id}`, phone);
  await button("Revoke", row("deployer")).click();
  await see("1 subscription would stop sending");
  await submit("Revoke");
  await row("deployer").getByText("Revoked").waitFor();

  await button("Show everyone's").click();
  await page.evaluate(axe.source);
  for (const tab of ["People", "Groups", "Services", "Grants", "Tokens", "Audit", "Platform"]) {
    await button(tab).click();
    await loaded(page);
    const found = await page.evaluate(async () => ({
      faults: (await window.axe.run("main")).violations.map(({ id }) => id),
      overflow: document.documentElement.scrollWidth - innerWidth,
    }));
    expect(found, tab).toEqual({ faults: [], overflow: 0 });
  }
});
