import { severeTrack, tracks } from "./faults.ts";

/** Replaces a function in the run's own database with a copy that has one passage changed. */
async function rewrite(pool, name, passage, replacement) {
  const [{ source }] = (await pool.query("select pg_get_functiondef($1::regproc) as source", [name])).rows;
  if (!passage.test(source)) throw new Error(`${name} no longer has ${passage}.`);
  await pool.query(source.replace(passage, replacement));
}

function only({ faults }, name) {
  return [{ restMs: 300, faults: { [name]: faults[name] } }];
}

/** How to take each safeguard away, and the faults that it is there for. */
export const safeguards = {
  fence: {
    remove: (pool) =>
      rewrite(
        pool,
        "weave.settle",
        /and q\.lease_token = r\.token\s+and \(q\.due > v_now\) <> p_expired/,
        "",
      ),
    tracks: only(severeTrack, "freeze every dispatcher"),
  },
  // The load emits before its transaction begins, as an application without an outbox would.
  transaction: { remove: async () => {}, tracks: only(tracks.network, "cut database connections") },
  race: {
    remove: (pool) => rewrite(pool, "weave.emit_in_transaction", /if v_inside then/, "if true then"),
    tracks: only(tracks.network, "cut database connections"),
  },
  recheck: {
    remove: (pool) =>
      rewrite(
        pool,
        "weave.recheck",
        /select a\.authority/,
        `select a.authority::jsonb || '{"permission": "intact"}'`,
      ),
    tracks: only(tracks.operators, "revoke while the secret is being read"),
  },
};
