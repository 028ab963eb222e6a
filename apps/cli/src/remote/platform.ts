import { type ClientOptions, createClient, type WeaveClient } from "@weave-outbox/sdk";
import type { PlatformFlags } from "../commands/shared-flags.ts";
import { UsageError } from "../failure.ts";
import { findProfile } from "../profiles.ts";
import { httpFetch } from "./http-fetch.ts";

export type Platform = Pick<ClientOptions, "baseUrl" | "token" | "tenant" | "project" | "environment">;

function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

/** What the flags say, or else the environment. */
export function givenPlatform(flags: PlatformFlags): Partial<Platform> {
  return {
    baseUrl: flags.baseUrl ?? variable("WEAVE_BASE_URL"),
    tenant: flags.tenant ?? variable("WEAVE_TENANT_ID"),
    project: flags.project ?? variable("WEAVE_PROJECT_ID"),
    environment: flags.environment ?? variable("WEAVE_ENVIRONMENT_ID"),
    token: variable("WEAVE_ACCESS_TOKEN"),
  };
}

/** A base URL means explicit mode, which reads no profile: a saved token goes only to its own platform. */
export function choosePlatform(flags: PlatformFlags): Platform {
  if (flags.profile !== undefined) {
    if (flags.baseUrl !== undefined) throw new UsageError("Give --profile or --base-url, not both.");
    return fromProfile(flags.profile, flags);
  }
  const { baseUrl, token, ...scope } = givenPlatform(flags);
  if (baseUrl === undefined) return fromProfile(variable("WEAVE_PROFILE"), { token, ...scope });
  if (token === undefined) {
    throw new UsageError(
      "With --base-url or WEAVE_BASE_URL no profile is read, so set WEAVE_ACCESS_TOKEN too.",
    );
  }
  return { baseUrl, token, ...scope };
}

function fromProfile(name: string | undefined, given: Partial<Platform>): Platform {
  const profile = findProfile(name);
  return {
    baseUrl: profile.baseUrl,
    token: given.token ?? profile.token,
    tenant: given.tenant ?? profile.tenant,
    project: given.project ?? profile.project,
    environment: given.environment ?? profile.environment,
  };
}

export function connect(platform: Platform): WeaveClient {
  return createClient({ ...platform, fetch: httpFetch });
}
