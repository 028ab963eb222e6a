import { SettingError } from "@weave-outbox/runtime";
import { parseScopeNames, type ScopeNames } from "@weave-outbox/store";

export function scopeNamed(scope: string | undefined): ScopeNames {
  const names = parseScopeNames(String(scope ?? "default/default/default"));
  if (names) return names;
  throw new SettingError(
    'scope: must be the names of a tenant, a project and an environment, such as "acme/shop/live"',
  );
}
