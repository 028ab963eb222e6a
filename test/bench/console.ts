import { consoleUrl, launchBrowser, loaded } from "../console/browser.ts";
import { seedEnvironment } from "../console/history.ts";
import { ordinaryMix } from "../harness/history.ts";
import { runOnce, startInstallation } from "../harness/index.ts";
import { startPrivateServer } from "../harness/server.ts";
import { alternate, median, now, whole } from "./rig/figures.ts";
import { judge } from "./rig/report.ts";

const sizes = [1_000, Number(process.env.BENCH_DELIVERIES ?? 1_000_000)];

/** Each page's address, and the content without which it is of no use. */
const pages = {
  overview: [() => "", ".recharts-bar-rectangle path"],
  subscriptions: [() => "subscriptions", ".row-link"],
  subscription: [() => "subscriptions/billing", ".row-link"],
  deliveries: [() => "deliveries", ".row-link"],
  "deliveries, filtered": [() => "deliveries?status=incident&subscription=billing", ".row-link"],
  delivery: [({ incidentId }) => `deliveries/${incidentId}`, "pre"],
  incidents: [() => "incidents", ".cause"],
};

/** Runs `measure` on two databases. No dispatcher runs, so nothing is sent. */
async function withSeeded(measure) {
  const server = await startPrivateServer();
  const installations = [];
  try {
    for (const size of sizes) {
      const weave = await startInstallation({ dispatcher: false, serverUrl: server.url });
      installations.push(weave);
      await seedEnvironment(weave.db, weave, "http://127.0.0.1/", size, ordinaryMix);
      await runOnce(weave.db.adminUrl, "vacuum analyze");
      weave.incidentId = (await weave.deliveries({ status: "incident" }))[0].id;
    }
    await measure(installations);
  } finally {
    await Promise.all(installations.map((weave) => weave.stop()));
    await server.stop();
  }
}

async function comparePages([small, large]) {
  const browser = await launchBrowser();
  const tab = await browser.newPage();
  const timed =
    (weave, [pathOf, content]) =>
    async () => {
      await tab.goto("about:blank");
      const started = now();
      await tab.goto(consoleUrl(weave, weave, pathOf(weave)), { waitUntil: "commit" });
      await tab.waitForFunction((selector) => document.querySelector(selector), content);
      const usable = now() - started;
      await loaded(tab);
      return { usable, complete: now() - started };
    };
  try {
    console.log(
      `Milliseconds from navigation with ${sizes.map(whole).join(" and ")} deliveries, medians of 3`,
    );
    for (const weave of [small, large]) await timed(weave, pages.overview)();
    for (const [name, page] of Object.entries(pages)) {
      const times = await alternate(3, { small: timed(small, page), large: timed(large, page) });
      const mediansOf = (moment) =>
        [times.small, times.large].map((runs) => median(runs.map((run) => run[moment])));
      const [usable, complete] = [mediansOf("usable"), mediansOf("complete")];
      const shown = `usable at ${usable.map(whole).join(" and ")}, complete at ${complete.map(whole).join(" and ")}`;
      judge(`${name}, ${shown}; ratio when usable`, usable[1] / usable[0], "<=", 2);
    }
  } finally {
    await browser.close();
  }
}

export default async function () {
  await withSeeded(comparePages);
}
