import { setTimeout as sleep } from "node:timers/promises";
import {
  findSecretGrant,
  type GrantedSecret,
  Keyring,
  readEnvSecret,
  readFileSecret,
  type Settings,
} from "@weave-outbox/runtime";
import { type Database, handlesInUse, masterKeysInUse } from "@weave-outbox/store";
import { type Finding, fail, orOk, warn } from "./finding.ts";

/** Reads every granted secret as a dispatcher would, and looks for handles in use that have no grant. */
export async function checkHandles(db: Database, settings: Settings): Promise<Finding[]> {
  const grants = settings.secretGrants;
  const sources = new Map(grants.map((grant) => [`${grant.provider} ${grant.locator}`, grant]));
  const unusable = await Promise.all([...sources.values()].map((grant) => tryReading(grant, settings)));
  const ungranted = (await handlesInUse(db))
    .filter((use) => !findSecretGrant(grants, use, use.handle))
    .map(({ name, handle }) =>
      fail(
        "secret handles",
        `A subscription in ${name} signs with ${handle}, which is not granted there`,
        "Add the grant to WEAVE_SECRET_GRANTS.",
      ),
    );
  return orOk([...unusable, ...ungranted], "secret handles", `${grants.length} granted, and all can be read`);
}

async function tryReading(
  { handle, provider, locator }: GrantedSecret,
  { secretRoot = "", dispatch }: Settings,
): Promise<Finding | false> {
  const tooSlow = async (): Promise<never> => {
    await sleep(dispatch.credentialMs, null, { ref: false });
    throw new Error(`${locator} was not read in time`);
  };
  try {
    if (provider === "env") readEnvSecret(process.env, locator);
    else await Promise.race([readFileSecret(secretRoot, locator), tooSlow()]);
    return false;
  } catch (error) {
    const where = provider === "env" ? "the variable" : "the file under WEAVE_SECRET_ROOT";
    return fail(
      "secret handles",
      `${handle}: ${(error as Error).message}`,
      `Put the secret in ${where}, wherever dispatchers run.`,
    );
  }
}

export async function checkMasterKeys(db: Database, settings: Settings): Promise<Finding[]> {
  const given = new Keyring(settings.masterKeys).keyIds;
  const check = "master keys";
  const faults = (await masterKeysInUse(db)).map((id) =>
    given.includes(id)
      ? id !== given[0] &&
        warn(
          check,
          `Some secrets are still under the older key ${id}`,
          "Run `weave keys rewrap` before you drop it.",
        )
      : fail(
          check,
          `Stored secrets use key ${id}, which is not in WEAVE_MASTER_KEY`,
          `Add it to WEAVE_MASTER_KEY after a comma. If it is lost: weave keys forget ${id}`,
        ),
  );
  if (given.length === 0 && faults.length === 0) {
    return [
      warn(
        check,
        "No master key is set, so nobody can subscribe by URL",
        "Set WEAVE_MASTER_KEY to the output of `openssl rand -base64 32`.",
      ),
    ];
  }
  return orOk(faults, check, `No stored secret needs any key but ${given[0]}`);
}
