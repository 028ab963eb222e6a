import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { z } from "zod";
import { settingsSchema } from "./settings.ts";

const page = fileURLToPath(new URL("../../../docs/settings.md", import.meta.url));
const generated = /(?<=<!-- settings: .* -->\n)[\s\S]*(?=<!-- end of settings -->)/;

function row([name, schema]) {
  const { default: fallback = "", minimum, maximum } = z.toJSONSchema(schema, { io: "input" });
  const absent = schema.safeParse(undefined);
  const value = Array.isArray(absent.data) ? fallback : (absent.data ?? "");
  const shown = absent.success ? (value === "" ? "none" : `\`${value}\``) : "required";
  const range = minimum === undefined ? "" : ` From ${minimum} to ${maximum}.`;
  return `| \`${name}\` | ${shown} | ${schema.description}${range} |\n`;
}

test("docs/settings.md lists the settings as the schema has them", async () => {
  const rows = Object.entries(settingsSchema.shape).map(row).join("");
  const table = `\n| Setting | Default | Meaning |\n|---|---|---|\n${rows}\n`;
  const text = readFileSync(page, "utf8");
  expect(text).toMatch(generated);
  await expect(text.replace(generated, () => table)).toMatchFileSnapshot(page);
});
