import { responsePurpose } from "@weave-outbox/core/inspection";
import { Keyring, SettingError } from "@weave-outbox/runtime";
import {
  Database,
  forgetMasterKey,
  keysOfResponses,
  masterKeysInUse,
  platformTenantId,
  replaceResponses,
  resealSecrets,
  type Sealed,
  type SealedResponse,
  type StoredSecret,
  subscriptionOf,
  type Transaction,
} from "@weave-outbox/store";
import { UsageError } from "../failure.ts";
import { ownerSettings } from "./owner-settings.ts";

const batchSize = 2_000;

async function asOwner(work: (db: Database, keyring: Keyring) => Promise<void>): Promise<void> {
  const { databaseUrl, masterKeys } = ownerSettings();
  const db = new Database({ url: databaseUrl, role: "owner", poolSize: 1 });
  await work(db, new Keyring(masterKeys)).finally(() => db.close());
}

/** Repeats a batch, each in its own transaction, until one is empty. Returns the total. */
async function inBatches(db: Database, batch: (tx: Transaction) => Promise<number>): Promise<number> {
  let total = 0;
  for (let count = -1; count !== 0; total += count) count = await db.transaction(platformTenantId, batch);
  return total;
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
    const resealResponse = (response: SealedResponse): Sealed => {
      const binding = { ...response, purpose: responsePurpose(response.attemptId) };
      return keyring.seal(keyring.open(response, binding), binding);
    };
    const secrets = await inBatches(db, (tx) => resealSecrets(tx, keyId, batchSize, reseal));
    let responses = 0;
    for (const oldKeyId of await db.transaction(platformTenantId, keysOfResponses)) {
      if (oldKeyId === keyId) continue;
      responses += await inBatches(db, (tx) => replaceResponses(tx, oldKeyId, batchSize, resealResponse));
    }
    const also = responses > 0 ? ` and ${responses} kept responses` : "";
    console.log(`Moved ${secrets} secrets${also} to key ${keyId}. No other key is in use now.`);
  });
}

export function forget(keyId: string): Promise<void> {
  return asOwner(async (db, keyring) => {
    if (keyring.keyIds.includes(keyId))
      throw new UsageError(`Key ${keyId} is in WEAVE_MASTER_KEY, so it is not lost.`);
    const responses = await inBatches(db, (tx) => replaceResponses(tx, keyId, batchSize, () => null));
    if (responses > 0) console.log(`Deleted ${responses} kept responses.`);
    if (!(await masterKeysInUse(db)).includes(keyId)) {
      if (responses > 0) return;
      throw new UsageError(`No stored secret uses key ${keyId}.`);
    }
    const affected = await db.transaction(platformTenantId, (tx) => forgetMasterKey(tx, keyId));
    for (const { scope, subscription, lost } of affected)
      console.log(`${scope}  ${subscription}  lost: ${lost.join(", ")}`);
    console.log(
      `Paused ${affected.length} subscriptions. Save each again with what it lost, then resume it.`,
    );
  });
}
