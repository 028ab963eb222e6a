import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["{apps,packages}/*/src/**/*.test.ts"] } },
      {
        test: {
          name: "system",
          include: ["test/**/*.test.ts"],
          globalSetup: "test/harness/global-setup.ts",
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
    ],
    // Most of a system test is waiting, so even two cores gain from running several files at once.
    maxWorkers: 3,
    silent: "passed-only",
  },
});
