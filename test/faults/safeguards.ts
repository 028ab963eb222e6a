import { severeTrack, tracks } from "./faults.ts";

/** Replaces a function in the run's own database with a copy that has one passage changed. */
async function rewrite(pool, name, passage, replacement) {
  const [{ source }] = (await pool.query("select pg_get_functiondef($1::regproc) as source", [name])).rows;
  if (!passage.test(source)) throw new Error(`${name} no longer has ${passage}.`);
  await pool.query(source.replace(passage, replacement));
}

/** Makes every delivery look as if it had never been acknowledged. */
export async function forgetAcknowledgments(pool) {
  const [{ source }] = (await pool.query("select pg_get_viewdef('weave.delivery_states') as source")).rows;
  const forgetful = source.replace(
    /acknowledged\."?at"? AS delivered_at/,
    "null::timestamptz AS delivered_at",
  );
  if (forgetful === source) throw new Error("weave.delivery_states no longer has delivered_at.");
  await pool.query(`create or replace view weave.delivery_states with (security_invoker) as ${forgetful}`);
}

/** Makes any five failures open the breaker, which then probes the backlog oldest first. */
export async function blameTheReceiver(pool) {
  await rewrite(pool, "weave.suggests_down", /RETURN .*/s, "return true");
  await rewrite(pool, "weave.blames_event", /if p_status is null or/, "if true or");
  await rewrite(pool, "weave.is_rejecting", /select /, "select false and ");
  await rewrite(pool, "weave.has_just_recovered", /RETURN .*/s, "return false");
  await rewrite(pool, "weave.breaker_holds", /elsif f\.early_probe_at <= now\(\)/, "elsif false");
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
  history: {
    remove: forgetAcknowledgments,
    tracks: only(tracks.remedies, "mistype a URL, fix it and replay twice at once"),
  },
  backfill: {
    remove: (pool) =>
      rewrite(pool, "weave.matching_events", /where e\.project_id = s\.project_id/, "where false"),
    tracks: only(tracks.remedies, "disable, enable and backfill twice at once"),
  },
  breaker: {
    remove: blameTheReceiver,
    tracks: only(tracks.rejections, "reject a burst with 500, then close it"),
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
