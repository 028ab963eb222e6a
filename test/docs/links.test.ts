import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const root = fileURLToPath(new URL("../..", import.meta.url));
const pages = execFileSync("git", ["ls-files", "--cached", "--others", "--exclude-standard", "*.md"], {
  cwd: root,
  encoding: "utf8",
})
  .split("\n")
  .filter((page) => page && existsSync(join(root, page)));

const prose = (file) => readFileSync(file, "utf8").replace(/^ *```.*?^ *```/gms, "");

/** The anchors that GitHub gives a page's headings. It numbers those that repeat. */
function anchors(file) {
  const slugs = [...prose(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

function relativeLinks(page) {
  const text = prose(join(root, page)).replace(/`[^`\n]*`/g, "");
  return [...text.matchAll(/\]\(([^)\s]+)\)/g)]
    .map(([, target]) => ({ page, target }))
    .filter(({ target }) => !URL.canParse(target));
}

function leadsSomewhere({ page, target }) {
  const [path, anchor] = target.split("#");
  const file = path ? join(root, dirname(page), path) : join(root, page);
  return existsSync(file) && (anchor === undefined || anchors(file).includes(anchor));
}

test("every relative link in a Markdown file leads to a file, and to a heading if it names one", () => {
  const links = pages.flatMap(relativeLinks);
  expect(links).not.toEqual([]);
  expect(
    links.filter((link) => !leadsSomewhere(link)).map(({ page, target }) => `${page}: ${target}`),
  ).toEqual([]);
});

test("the README's table lists every page of the manual", () => {
  const [, table] = readFileSync(join(root, "README.md"), "utf8").split("## Docs\n");
  expect(pages.filter((page) => page.startsWith("docs/") && !table.includes(`](${page})`))).toEqual([]);
});
