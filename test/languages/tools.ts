import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { inRepository, run, testFolder } from "../deploy/programs.ts";

const here = inRepository("test/languages");
const pythonBin = path.join(homedir(), ".cache/weave-outbox/python/bin");

/** A compiler with a cold cache needs longer than other tests. */
export const slow = { timeout: 240_000 };

const baseEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("WEAVE_"))),
  PATH: [pythonBin, process.env.PATH].join(path.delimiter),
  // Tests download nothing.
  GOPROXY: "off",
  npm_config_offline: "true",
};

const findModules = `from importlib.util import find_spec
assert all(map(find_spec, ["django", "dj_database_url", "sqlalchemy", "psycopg", "openapi_python_client"]))`;

const probes = {
  Python: [path.join(pythonBin, "python"), "-c", findModules],
  Go: ["go", "list", "-deps", "tool", "github.com/jackc/pgx/v5/pgxpool", "github.com/oapi-codegen/runtime"],
};

/** An empty project in a language. Without its packages the test is skipped, except in CI, where it fails. */
export function newProject({ skip }, language, env = {}) {
  const [program, ...args] = probes[language];
  if (spawnSync(program, args, { cwd: path.join(here, "go"), env: baseEnv }).status !== 0) {
    const remedy = `${language} or its packages are missing: run test/languages/install`;
    if (process.env.CI === "true") throw new Error(remedy);
    process.stderr.write(`Skipped a test, because ${remedy}\n`);
    skip(remedy);
  }
  const folder = testFolder();
  installWeave(folder);
  const project = {
    folder,
    env: { ...baseEnv, ...env },
    path: (file) => path.join(folder, file),
    /** Copies a file or a folder of the repository. */
    copy: (from, to = ".") => cpSync(inRepository(from), project.path(to), { recursive: true }),
    /** Runs commands until one fails. Bash might read ~/.bashrc, and so put another Python first on PATH. */
    shell: (commands, more = {}) =>
      run("sh", ["-ec", commands], { cwd: folder, env: { ...project.env, ...more } }).catch((error) => {
        throw new Error(`${error.message}\n${error.stdout}`);
      }),
  };
  if (language === "Go")
    for (const file of ["go.mod", "go.sum"]) project.copy(`test/languages/go/${file}`, file);
  return project;
}

/** Stands in for `npm install` of the tarball: the command, and only the files that it would hold. */
function installWeave(folder) {
  const [bin, installed] = [".bin", "weave-outbox"].map((name) => path.join(folder, "node_modules", name));
  for (const made of [bin, installed]) mkdirSync(made, { recursive: true });
  symlinkSync(inRepository("apps/cli/bin/weave.cjs"), path.join(bin, "weave"));
  for (const name of JSON.parse(readFileSync(inRepository("package.json"), "utf8")).files) {
    if (name === "docs" || name.startsWith("examples")) {
      cpSync(inRepository(name), path.join(installed, name), { recursive: true });
    }
  }
}

/** The code blocks between a heading of docs/other-languages.md and the next heading. */
export function blocksUnder(heading) {
  const page = readFileSync(inRepository("docs/other-languages.md"), "utf8");
  const section = page.split(/^#{2,} /m).find((text) => text.startsWith(`${heading}\n`));
  if (!section) throw new Error(`docs/other-languages.md has no heading "${heading}".`);
  return [...section.matchAll(/```\w+\n(.*?)```/gs)].map(([, code]) => code);
}
