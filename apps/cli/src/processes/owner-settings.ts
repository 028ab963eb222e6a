import { loadSettings, SettingError, type Settings } from "@weave-outbox/runtime";
import { withValues } from "../env-file/read.ts";

/** The settings of a command that needs the schema's owner, whose URL may be kept apart from the service's. */
export function ownerSettings(): Settings {
  const { WEAVE_OWNER_DATABASE_URL: url, WEAVE_OWNER_DATABASE_URL_FILE: file } = withValues(process.env);
  if (!url && !file) return loadSettings(process.env);
  try {
    return loadSettings({ ...process.env, WEAVE_DATABASE_URL: url, WEAVE_DATABASE_URL_FILE: file });
  } catch (error) {
    if (!(error instanceof SettingError)) throw error;
    throw new SettingError(error.message.replaceAll("WEAVE_DATABASE_URL", "WEAVE_OWNER_DATABASE_URL"));
  }
}
