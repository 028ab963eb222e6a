import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../harness/index.ts";
import { rejectionFaults, remedyFaults } from "./remedies.ts";
import { subscribe } from "./subscriptions.ts";
import { leaseMs } from "./system.ts";

const statements = ["weave.claim", "weave.settle", "weave.commit_events"];
let revocable = 0;

async function freeze(replicas, dice) {
  await replicas[0].proxy.passing("weave.settle");
  for (const replica of replicas) replica.signal("SIGSTOP");
  await sleep(leaseMs + dice.between(100, 800));
  for (const replica of replicas) replica.signal("SIGCONT");
}

/** A replica's proxy, at the moment when a statement that writes has gone out and is not yet answered. */
async function midStatement({ replicas, apis }, dice) {
  const replica = dice.pick(replicas);
  await replica.proxy.passing(apis.includes(replica) ? statements[2] : dice.pick(statements.slice(0, 2)));
  return replica.proxy;
}

function revoke({ insist }, { binding_id }) {
  return insist("POST", `/connection-source-bindings/${binding_id}/revoke`);
}

async function subscribeRevocable(system, plan) {
  const name = `revocable-${++revocable}`;
  return subscribe(system, name, { format: "plain", ...plan });
}

/** The faults of one track follow one another, and the tracks run side by side. */
export const tracks = {
  dispatchers: {
    restMs: 4_000,
    faults: {
      async "kill a dispatcher"({ dispatchers }, dice) {
        const dispatcher = dice.pick(dispatchers);
        await dispatcher.proxy.passing(dice.pick(statements.slice(0, 2)));
        await dispatcher.killAndRestart();
      },
      "freeze a dispatcher past its leases": ({ dispatchers }, dice) =>
        freeze([dice.pick(dispatchers)], dice),
      "skew a clock": async ({ replicas }, dice) => dice.pick(replicas).signal("SIGUSR2"),
    },
  },

  apis: {
    restMs: 20_000,
    faults: {
      async "kill an API mid-commit"({ apis }, dice) {
        const api = dice.pick(apis);
        await api.proxy.passing("weave.commit_events");
        await api.killAndRestart();
      },
    },
  },

  network: {
    restMs: 5_500,
    faults: {
      async "cut database connections"(system, dice) {
        const proxy = await midStatement(system, dice);
        proxy.cut();
        await sleep(dice.between(0, 1_000));
        proxy.mend();
      },
      async "stall database connections"(system, dice) {
        const proxy = await midStatement(system, dice);
        proxy.stall();
        await sleep(dice.between(500, leaseMs + 500));
        proxy.mend();
      },
    },
  },

  database: {
    restMs: 70_000,
    faults: {
      "crash PostgreSQL": ({ cluster }) => cluster.crashAndRestart(),
      "promote a synchronous standby": ({ cluster }) => cluster.failOver(),
    },
  },

  operators: {
    restMs: 3_500,
    faults: {
      "hang a secret provider": ({ whileHanging }, dice) =>
        whileHanging["shared-file"]({ meanwhile: () => sleep(dice.between(200, 2_000)) }),

      async "revoke during delivery"(system, dice, load) {
        const subscription = await subscribeRevocable(system, { handle: "variable", delayMs: 50 });
        await load.postUntilAcknowledged(load.batch(subscription.name, 100));
        await sleep(dice.between(0, 200));
        await revoke(system, subscription);
        const { rows } = await eventually(() => system.pool.query("select now()::text"), {
          timeoutMs: 120_000,
        });
        system.ledger.write("revocations", [[subscription.id, rows[0].now]]);
        await load.postUntilAcknowledged(load.batch(subscription.name, 5));
      },

      async "revoke while the secret is being read"(system, _dice, load) {
        const subscription = await subscribeRevocable(system, { handle: "guarded-file" });
        await system.whileHanging["guarded-file"]({
          provoke: () => load.postUntilAcknowledged(load.batch(subscription.name, 5)),
          meanwhile: () => revoke(system, subscription),
        });
        // No dispatcher had the secret before the revocation, so nothing at all may be sent.
        system.ledger.write("revocations", [[subscription.id, "-infinity"]]);
      },

      "hasten every retry twice at once": ({ insist }) =>
        Promise.all([insist("POST", "/deliveries/hasten", {}), insist("POST", "/deliveries/hasten", {})]),

      async "retry incidents twice at once"({ insist, call, ledger }) {
        const { items } = await insist("GET", "/deliveries?status=incident&limit=20&event_type=for.broken");
        await Promise.all(
          items
            .flatMap(({ id }) => [id, id])
            .map(async (id) => {
              const { status } = await call("POST", `/deliveries/${id}/retry`);
              if (status !== 409) ledger.write("retries", [[id]]);
            }),
        );
      },
    },
  },

  remedies: { restMs: 15_000, faults: remedyFaults },
  rejections: { restMs: 15_000, faults: rejectionFaults },
};

/** Faults that take half a minute to get over, or stop all delivery: too slow for the short run. */
export const severeTrack = {
  restMs: 70_000,
  faults: {
    "blackhole database connections": async (system, dice) => (await midStatement(system, dice)).blackhole(),
    "freeze every dispatcher": ({ dispatchers }, dice) => freeze(dispatchers, dice),
  },
};
