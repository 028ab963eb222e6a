import type { PlatformFlags } from "../commands/shared-flags.ts";
import { note, printList, printRecord } from "../output/print.ts";
import {
  findProfile,
  type Profile,
  profilesPath,
  readProfiles,
  saveProfile,
  writeProfiles,
} from "../profiles.ts";
import { connect, givenPlatform } from "../remote/platform.ts";
import { ask, askForToken } from "./prompts.ts";

export async function setUp(flags: PlatformFlags & { profile: string; verify: boolean }): Promise<void> {
  const given = givenPlatform(flags);
  const profile: Profile = {
    name: flags.profile,
    baseUrl: given.baseUrl ?? (await ask("Base URL", "http://127.0.0.1:8080")),
    tenant: given.tenant ?? (await ask("Tenant", "default")),
    project: given.project ?? (await ask("Project", "default")),
    environment: given.environment ?? (await ask("Environment", "default")),
    token: given.token ?? (await askForToken()),
  };
  if (flags.verify) await connect(profile).readIdentity();
  saveProfile(profile, { makeDefault: "always" });
  printRecord({ ...withoutToken(profile), saved_in: profilesPath() }, flags.output);
}

export function listProfiles({ output }: PlatformFlags): void {
  const saved = readProfiles();
  const items = saved.profiles.map((profile) => ({
    ...withoutToken(profile),
    default: profile.name === saved.default,
  }));
  const columns = ["name", "default", "base_url", "tenant", "project", "environment"];
  printList({ items, next_cursor: null }, columns, output);
}

export function useProfile(name: string): void {
  saveProfile(findProfile(name), { makeDefault: "always" });
  note(`The default profile is now ${name}.`);
}

export function removeProfile(name: string): void {
  findProfile(name);
  const saved = readProfiles();
  writeProfiles({
    default: saved.default === name ? undefined : saved.default,
    profiles: saved.profiles.filter((profile) => profile.name !== name),
  });
  note(`Removed the profile ${name}.`);
}

function withoutToken({ name, baseUrl, tenant, project, environment }: Profile): object {
  return { name, base_url: baseUrl, tenant, project, environment };
}
