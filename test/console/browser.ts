import { existsSync } from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

const onPath = (process.env.PATH ?? "")
  .split(path.delimiter)
  .flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => path.join(folder, name)),
  );

export const chromiumPath = process.env.WEAVE_TEST_CHROMIUM || onPath.find(existsSync);

export const noChromium =
  "Chromium was not found. Install it with `sudo apt-get install -y chromium`, or name it in WEAVE_TEST_CHROMIUM.";

export function launchBrowser() {
  if (!chromiumPath) throw new Error(noChromium);
  return chromium.launch({ executablePath: chromiumPath, args: ["--disable-gpu", "--disable-quic"] });
}

/** The address of a page of the console, signed in. */
export function consoleUrl(weave, tenant, page = "", token = tenant.token) {
  return `${weave.url}/console/${tenant.scope}/${page}#token=${token}`;
}

/** Waits until a page has its heading and nothing on it is still loading. */
export function loaded(page) {
  return page.waitForFunction(() => document.querySelector("h1") && !document.querySelector("[aria-busy]"));
}
