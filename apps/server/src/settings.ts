import { SettingError, type Settings, settingsFromOptions } from "@weave-outbox/runtime";
import type { WeaveOptions } from "./options.ts";

const ownOptions = ["scope", "basePath", "logger", "registry"] satisfies (keyof WeaveOptions)[];

// Only characters that mean the same in a URL, a page and a router's pattern.
const plainPath = /^(\/(?!\.+(\/|$))[\w.~-]+)*$/;

/** The settings, and whether the application has said where the handler is, in either of the two ways. */
export function settingsOf(options: WeaveOptions): { settings: Settings; hasBasePath: boolean } {
  const settings = settingsFromOptions(options, ownOptions);
  const given = options.basePath === undefined ? undefined : checkedPath("basePath", options.basePath);
  const inUrl = settings.publicUrl && checkedPath("publicUrl", new URL(`${options.publicUrl}`).pathname);
  if (inUrl && given !== undefined && inUrl !== given)
    throw new SettingError(`publicUrl: its path is not basePath, "${given || "/"}". Give only its origin.`);
  const basePath = given ?? (inUrl || "");
  const oidc = settings.oidc && { ...settings.oidc, publicUrl: settings.oidc.publicUrl + basePath };
  return { settings: { ...settings, basePath, oidc }, hasBasePath: given !== undefined || basePath !== "" };
}

function checkedPath(option: string, given: string): string {
  const path = String(given).replace(/\/$/, "");
  if (plainPath.test(path)) return path;
  throw new SettingError(
    `${option}: must have a path such as /webhooks, with only letters, digits and - _ . ~ between its slashes`,
  );
}
