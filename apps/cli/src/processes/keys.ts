import { Keyring, loadSettings, SettingError } from "@weave-outbox/runtime";
import {
  Database,
  forgetMasterKey,
  masterKeysInUse,
  platformTenantId,
  resealSecrets,
  type StoredSecret,
  subscriptionOf,
} from "@weave-outbox/store";
import { UsageError } from "../failure.ts";

const batchSize = 2_000;

async function asOwner(work: (db: Database, keyring: Keyring) => Promise<void>): Promise<void> {
  const { databaseUrl, masterKeys } = loadSettings(process.env);
  const db = new Database({ url: databaseUrl, role: "owner", poolSize: 1 });
  await work(db, new Keyring(masterKeys)).finally(() => db.close());
}

export function rewrap(): Promise<void> {
  return asOwner(async (db, keyring) => {
    const [keyId] = keyring.keyIds;
    if (!keyId)
      throw new SettingError("WEAVE_MASTER_KEY: is required: the new key, a comma, then the old one");
    const reseal = (secret: StoredSecret): ReturnType<Keyring["seal"]> => {
      const binding = { ...subscriptionOf(secret), purpose: secret.purpose };
      return keyring.seal(
        keyring.open({ keyId: secret.key_id, ciphertext: secret.ciphertext }, binding),
        binding,
      );
    };
    let total = 0;
    for (let moved = -1; moved !== 0; total += moved) {
      moved = await db.transaction(platformTenantId, (tx) => resealSecrets(tx, keyId, batchSize, reseal));
    }
    console.log(`Moved ${total} secrets to key ${keyId}. No other key is in use now.`);
  });
}

export function forget(keyId: string): Promise<void> {
  return asOwner(async (db, keyring) => {
    if (keyring.keyIds.includes(keyId))
      throw new UsageError(`Key ${keyId} is in WEAVE_MASTER_KEY, so it is not lost.`);
    if (!(await masterKeysInUse(db)).includes(keyId))
      throw new UsageError(`No stored secret uses key ${keyId}.`);
    const affected = await db.transaction(platformTenantId, (tx) => forgetMasterKey(tx, keyId));
    for (const { scope, subscription, lost } of affected)
      console.log(`${scope}  ${subscription}  lost: ${lost.join(", ")}`);
    console.log(
      `Paused ${affected.length} subscriptions. Save each again with what it lost, then resume it.`,
    );
  });
}
