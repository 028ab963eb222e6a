import { setTimeout as sleep } from "node:timers/promises";
import { emit } from "@weave-outbox/emit";
import { diceFor } from "./dice.ts";
import { lasting } from "./subscriptions.ts";

const wheel = Object.entries(lasting).flatMap(([name, { share }]) => Array(share).fill(name));
const orderingKeys = 20;
// Emitting waits for delivery, so that the faults meet events at every stage and not one long backlog.
const maxLead = 20_000;

/** Emits in every way that an application can, and writes down what it was told of each batch. */
export class Load {
  acknowledged = 0;
  #batches = 0;
  #stopping = false;
  #writers = [];
  #system;

  constructor(system) {
    this.#system = system;
  }

  start({ seed, batchSize, inTransaction }) {
    const anyBatch = (dice) => {
      const name = dice.pick(wheel);
      return this.batch(name, dice.between(1, Math.min(batchSize, lasting[name].largestBatch ?? batchSize)));
    };
    const writers = {
      once: (dice) => this.#postOnce(anyBatch(dice)),
      repeating: (dice) => this.postUntilAcknowledged(anyBatch(dice)),
      sql: (dice) => this.#emitBySql(anyBatch(dice), dice.chance(0.15), inTransaction),
      racing: (dice) => this.#raceRollback(this.batch(dice.pick(wheel), dice.between(2, 6)), dice),
      // One writer, which waits for each answer, so the order of its events is beyond doubt.
      ordered: (dice) =>
        this.postUntilAcknowledged(
          this.batch("ordered", dice.between(1, 6), () => `key-${dice.between(1, orderingKeys)}`),
        ),
    };
    this.#writers = Object.entries(writers).map(async ([name, write]) => {
      const dice = diceFor(seed, name);
      while (!this.#stopping) {
        if (this.acknowledged - this.#system.receivers.arrivals() < maxLead) await write(dice);
        await sleep(dice.between(10, 50));
      }
    });
  }

  stop() {
    this.#stopping = true;
    return Promise.all(this.#writers);
  }

  batch(subscription, size, orderingKey = () => undefined) {
    const batch = ++this.#batches;
    const events = Array.from({ length: size }, (_, n) => ({
      type: `for.${subscription}`,
      data: { batch, n, note: "é😀" },
      ordering_key: orderingKey(),
    }));
    return { batch, subscription, events };
  }

  async postUntilAcknowledged(batch) {
    const events = batch.events.map((event, n) => ({ ...event, idempotency_key: `${batch.batch}-${n}` }));
    const answer = await this.#system.insist("POST", "/events/batch", { events });
    this.#record(batch, "acknowledged", answer.events);
  }

  async #postOnce(batch) {
    const { status, body } = await this.#system.call("POST", "/events/batch", { events: batch.events });
    this.#record(batch, status === 202 ? "acknowledged" : "unknown", body?.events);
  }

  async #emitBySql(batch, rollBack, inTransaction) {
    const { pool, client: scope } = this.#system;
    const client = await pool.connect().catch(() => null);
    if (!client) return;
    const emitAll = () =>
      client.query("select weave.emit($1, $2, data) as id from unnest($3::json[]) data", [
        scope.environment_id,
        batch.events[0].type,
        batch.events.map(({ data }) => JSON.stringify(data)),
      ]);
    let outcome = "rolled back";
    let emitted;
    try {
      if (!inTransaction) emitted = await emitAll();
      await client.query(`begin; insert into witness.orders values (${batch.batch})`);
      emitted ??= await emitAll();
      if (!rollBack) outcome = "unknown";
      await client.query(rollBack ? "rollback" : "commit");
      if (!rollBack) outcome = "acknowledged";
      client.release();
    } catch {
      client.release(true);
    }
    this.#record(batch, outcome, emitted?.rows, true);
  }

  /** Does not wait for its emits, so that the rollback comes before all of them, or after some. */
  async #raceRollback(batch, dice) {
    const { pool, client: scope } = this.#system;
    const ahead = dice.between(0, batch.events.length - 1);
    const client = await pool.connect().catch(() => null);
    if (!client) return;
    const send = ({ type, data }) => emit(client, { scope: scope.environment_id, type, data });
    try {
      await client.query(`begin; insert into witness.orders values (${batch.batch})`);
      const early = batch.events.slice(0, ahead).map(send);
      const rollback = client.query("rollback");
      await Promise.allSettled([...early, rollback, ...batch.events.slice(ahead).map(send)]);
      await rollback;
      client.release();
    } catch {
      client.release(true);
    }
    this.#record(batch, "raced", undefined, true);
  }

  #record({ batch, subscription, events }, outcome, stored, bySql = false) {
    const { ledger } = this.#system;
    ledger.write("batches", [[batch, events.length, outcome, bySql]]);
    if (outcome !== "acknowledged") return;
    this.acknowledged += events.length;
    ledger.write(
      "emits",
      events.map(({ ordering_key }, n) => [batch, n, stored[n].id, subscription, ordering_key]),
    );
  }
}
