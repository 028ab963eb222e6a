import { readFileSync } from "node:fs";

/** The first code block under a heading of a page in docs/, so that tests run what readers copy. */
export function docSnippet(page: string, heading: string): string {
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
  const code = text.split(`# ${heading}\n`)[1]?.match(/```\w+\n(.*?)```/s)?.[1];
  if (!code) throw new Error(`docs/${page} has no code under "${heading}".`);
  return code;
}
