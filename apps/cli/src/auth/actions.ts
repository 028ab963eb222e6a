import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import type { PlatformFlags } from "../commands/shared-flags.ts";
import { UsageError } from "../failure.ts";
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
import { readText } from "../remote/read-text.ts";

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

async function ask(label: string, usual: string): Promise<string> {
  if (!process.stdin.isTTY) return usual;
  return (await prompt(`${label} [${usual}]: `, process.stderr)) || usual;
}

async function askForToken(): Promise<string> {
  const token = process.stdin.isTTY
    ? await promptUnseen("Token (not shown): ")
    : (await readText("-")).trim();
  if (!token)
    throw new UsageError(
      'No token was given. Pass one on standard input; "weave bootstrap" issues the first.',
    );
  return token;
}

async function promptUnseen(question: string): Promise<string> {
  process.stderr.write(question);
  const answer = await prompt("", new Writable({ write: (_chunk, _encoding, done) => done() }));
  process.stderr.write("\n");
  return answer;
}

async function prompt(question: string, output: Writable): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output, terminal: true });
  const abandoned = new Promise<never>((_, reject) => {
    terminal.once("close", () => reject(new UsageError("Setup was cancelled, and nothing was saved.")));
  });
  const answer = await Promise.race([terminal.question(question), abandoned]);
  terminal.close();
  return answer.trim();
}
