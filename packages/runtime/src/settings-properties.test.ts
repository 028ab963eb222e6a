import fc from "fast-check";
import { expect, test } from "vitest";
import { loadSettings, SettingError, settingsSchema } from "./settings.ts";

const runs = { seed: 1, numRuns: 300 };
const load = (env: object) => loadSettings({ WEAVE_DATABASE_URL: "postgres://db/weave", ...env });
const padding = fc.constantFrom("", " ", "\n", "\r\n", "\ufeff");

test("keys, numbers and networks are read as written, whatever surrounds them", () => {
  const keys = fc.array(fc.uint8Array({ minLength: 32, maxLength: 32 }).map((bytes) => Buffer.from(bytes)));
  const networks = fc.array(fc.tuple(fc.ipV4(), fc.nat(32)).map((block) => block.join("/")));
  fc.assert(
    fc.property(keys, fc.nat(65_535), networks, padding, (masterKeys, port, urlPrivateNetworks, pad) => {
      const settings = load({
        WEAVE_MASTER_KEY: masterKeys.map((key) => pad + key.toString("base64") + pad).join(","),
        WEAVE_PORT: pad + port + pad,
        WEAVE_URL_PRIVATE_NETWORKS: pad + JSON.stringify(urlPrivateNetworks) + pad,
      });
      expect(settings).toMatchObject({ masterKeys, port, urlPrivateNetworks });
    }),
    runs,
  );
});

test("any value of any setting is taken, or refused by name without being repeated", () => {
  const names = fc.constantFrom(...Object.keys(settingsSchema.shape));
  const forms = fc.constantFrom("_", "postgres://_", "https://_", '["_"]', '[{"scope":"_"}]', "[_", "1_");
  fc.assert(
    fc.property(names, forms, fc.string(), (name, form, junk) => {
      try {
        load({ [name]: form.split("_").join(`${junk}hunter2`) });
      } catch (error) {
        expect(error).toBeInstanceOf(SettingError);
        expect(error.message).toContain(name);
        expect(error.message).not.toContain("hunter2");
      }
    }),
    { ...runs, numRuns: 1_000 },
  );
});
