import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { UsageError } from "./failure.ts";

export interface Profile {
  name: string;
  baseUrl: string;
  tenant?: string;
  project?: string;
  environment?: string;
  token: string;
}

export interface SavedProfiles {
  default?: string;
  profiles: Profile[];
}

export function profilesPath(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "weave-outbox", "profiles.json");
}

export function readProfiles(): SavedProfiles {
  const path = profilesPath();
  if (!existsSync(path)) return { profiles: [] };
  const text = new TextDecoder().decode(readFileSync(path));
  try {
    const saved: SavedProfiles = JSON.parse(text);
    return { default: saved.default, profiles: [...saved.profiles] };
  } catch {
    // The parser's own message would quote the file, which holds tokens.
    throw new UsageError(`${path} is damaged. Delete it and run "weave auth setup" again.`);
  }
}

export function writeProfiles(saved: SavedProfiles): void {
  const path = profilesPath();
  const draft = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(draft, `${JSON.stringify(saved, null, 2)}\n`, { mode: 0o600 });
  renameSync(draft, path);
}

/** Adds or replaces a profile, and says whether it is now the default. */
export function saveProfile(profile: Profile, options: { makeDefault: "always" | "if-none" }): boolean {
  const saved = readProfiles();
  const defaultName = options.makeDefault === "always" ? profile.name : (saved.default ?? profile.name);
  const others = saved.profiles.filter(({ name }) => name !== profile.name);
  writeProfiles({ default: defaultName, profiles: [...others, profile] });
  return defaultName === profile.name;
}

/** The profile with this name, or else the default one. */
export function findProfile(name: string | undefined): Profile {
  const saved = readProfiles();
  const profile = saved.profiles.find((candidate) => candidate.name === (name ?? saved.default));
  if (profile) return profile;
  throw new UsageError(
    name === undefined
      ? 'No server is chosen. Run "weave auth setup", or give --base-url and WEAVE_ACCESS_TOKEN.'
      : `There is no profile named "${name}". "weave auth profiles" lists them.`,
  );
}
