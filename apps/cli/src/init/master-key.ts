import { randomBytes } from "node:crypto";
import { Keyring, loadSettings } from "@weave-outbox/runtime";
import { Database, masterKeysInUse } from "@weave-outbox/store";
import { type Variables, withValues } from "../env-file/read.ts";
import { UsageError } from "../failure.ts";
import type { Setup } from "./setup.ts";

/** Keeps the file's key, or else takes the environment's, or else makes one if no stored secret needs another. */
export async function chooseMasterKey({ path, file, admin, additions, done, notes }: Setup): Promise<void> {
  const kept = keyVariablesOf(file);
  const given = kept ?? keyVariablesOf(withValues(process.env));
  const { keyIds } = new Keyring(loadSettings({ ...given, WEAVE_DATABASE_URL: admin.url }).masterKeys);
  const [lost] = (admin.site.isInstalled ? await keysInUse(admin.url) : []).filter(
    (id) => !keyIds.includes(id),
  );
  if (lost) {
    throw new UsageError(
      [
        `Secrets stored in this database are encrypted with master key ${lost}, which ${path} does not have. Nothing was changed.`,
        `Copy WEAVE_MASTER_KEY into ${path} from a backup or from wherever Weave runs${given ? ", after the present key and a comma" : ""}. Then run weave init again.`,
        "If the key is lost for good, this deletes those secrets and pauses their subscriptions:",
        `  WEAVE_OWNER_DATABASE_URL=<the URL that you gave weave init> npx weave keys forget ${lost}`,
      ].join("\n"),
    );
  }

  if (!kept) Object.assign(additions, given ?? { WEAVE_MASTER_KEY: randomBytes(32).toString("base64") });
  done.push(["Master key", kept ? "kept" : given ? "copied from the environment" : "created"]);
  if (given) return;
  notes.push(
    admin.site.isInstalled
      ? "The master key is new, though Weave was installed here before. No stored secret needs an earlier key yet, but every process must use the same one. If this database already has a WEAVE_MASTER_KEY somewhere else, put that one in its place. Back up the key that you keep."
      : "Back up WEAVE_MASTER_KEY. Subscriptions' secrets are encrypted with it, and cannot be read without it.",
  );
}

function keyVariablesOf(variables: Variables): Variables | undefined {
  const found = Object.entries(variables).filter(([name]) => /^WEAVE_MASTER_KEY(_FILE)?$/.test(name));
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

function keysInUse(url: string): Promise<string[]> {
  const db = new Database({ url, role: "owner", poolSize: 1 });
  return masterKeysInUse(db).finally(() => db.close());
}
