import type { Settings } from "@weave-outbox/runtime";
import type { SubscriptionKey } from "@weave-outbox/store";
import { Bell } from "../bell.ts";
import { Capacity } from "./capacity.ts";
import { FairQueue } from "./fair-queue.ts";
import { Lane, type Load, type SendResult, type Standing, type Turn } from "./lane.ts";

/** What a claim gave one turn. */
export interface TurnYield {
  leases: number;
  bytes: number;
  lastDeliveryId: string | null;
  /** When the subscription may have more, or null if it has none. */
  moreInMs: number | null;
}

type Limits = Pick<Settings["dispatch"], "maxInFlight" | "maxBytes" | "candidates" | "claimsPerTurn">;

const maxRestAfterTimeoutMs = 1_000;
const loadedBy = { leases: 32, forMs: 100 };
const minWideWindow = 32;
const refillBelow = 3 / 4;

/** Decides whose turn it is and how much each may take. Slots are reserved here before anything is claimed. */
export class Scheduler {
  /** Rings when a plan may have something in it. */
  readonly bell = new Bell();
  readonly load: Load = { slots: 0, bytes: 0 };
  readonly #limits: Limits;
  readonly #lanes = new Map<string, Lane>();
  readonly #busy = new Set<Lane>();
  readonly #waiting: Record<Standing, FairQueue<Lane>> = {
    healthy: new FairQueue(),
    unproven: new FairQueue(),
    suspect: new FairQueue(),
  };
  readonly #rota: Standing[] = ["healthy", "unproven", "suspect"];
  #loadedUntil = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  get isFull(): boolean {
    return this.load.slots >= this.#limits.maxInFlight || this.load.bytes >= this.#limits.maxBytes;
  }

  /** Claims are coming back large, so throughput matters more than a few milliseconds. */
  get isLoaded(): boolean {
    return performance.now() < this.#loadedUntil;
  }

  laneOf(key: SubscriptionKey): Lane {
    const name = `${key.tenantId}/${key.environmentId}/${key.subscriptionId}`;
    const lane = this.#lanes.get(name) ?? new Lane(key);
    this.#lanes.set(name, lane);
    return lane;
  }

  /** Notes that a subscription has ready deliveries. */
  offer(lane: Lane): void {
    lane.wantsTurn = true;
    this.#enqueue(lane, performance.now());
  }

  /** The same, for deliveries that have come back behind the lane's position. */
  offerFromStart(key: SubscriptionKey): void {
    const lane = this.laneOf(key);
    lane.reached(null);
    this.offer(lane);
  }

  /** Shares out the free slots. Each turn must be answered with `claimed`. */
  plan(longestTurn: number): Turn[] {
    const now = performance.now();
    const { maxInFlight, maxBytes, candidates, claimsPerTurn } = this.#limits;
    const doubtful = this.#waiting.unproven.size + this.#waiting.suspect.size;
    const capacity = new Capacity({ slots: maxInFlight, bytes: maxBytes }, this.#busy, doubtful, now);
    const turns = new Map<Lane, Turn>();
    while (turns.size < candidates) {
      const standing = this.#nextStanding(capacity);
      const lane = standing && this.#waiting[standing].take();
      if (!lane) break;
      if (!lane.wantsTurn || lane.restsUntil > now) continue;
      if (lane.standing(now) !== standing) {
        this.#waiting[lane.standing(now)].add(lane);
        continue;
      }
      const isSilent = standing !== "healthy" && lane.isSilent(now);
      const window = Math.min(lane.window(now), isSilent ? capacity.silentWindow : Infinity);
      // A claim has a fixed cost, so a quick receiver's wide window is refilled a quarter at a time.
      const refillsAt = Math.max(minWideWindow, refillBelow * Math.min(window, capacity.mostForOne));
      if (lane.isQuick && !turns.has(lane) && lane.load.slots > refillsAt) continue;
      const slots = Math.min(
        claimsPerTurn,
        longestTurn,
        window - lane.load.slots,
        capacity.roomFor(lane, standing, "slots"),
      );
      const byteCeiling = capacity.roomFor(lane, standing, "bytes");
      // It has its fill. The end of one of its sends brings it back.
      if (slots <= 0 || byteCeiling <= 0) continue;

      const turn = turns.get(lane) ?? this.#openTurn(lane, byteCeiling, now);
      turns.set(lane, turn);
      turn.wanted += slots;
      this.#adjust(turn, slots, 0);
      capacity.reserve(lane, standing, slots);
      this.#waiting[standing].add(lane);
    }
    for (const lane of turns.keys()) lane.wantsTurn = false;
    // A ceiling counts the bytes taken before it, so the lowest go first.
    return [...turns.values()].sort((a, b) => a.byteCeiling - b.byteCeiling);
  }

  claimed(turn: Turn, { leases, bytes, lastDeliveryId, moreInMs }: TurnYield): void {
    const lane = turn.subscription;
    this.#adjust(turn, leases - turn.wanted, bytes);
    lane.reached(leases === turn.wanted ? lastDeliveryId : null);
    if (moreInMs !== null && moreInMs > 0) this.rest(lane, moreInMs);
    else if (moreInMs !== null || lane.wantsTurn) this.offer(lane);
  }

  /** Notes the size of a whole claim. */
  claimEnded(leases: number): void {
    if (leases >= loadedBy.leases) this.#loadedUntil = performance.now() + loadedBy.forMs;
  }

  /** Frees the slot of a send that has ended. */
  release(turn: Turn, bytes: number, result: SendResult): void {
    const now = performance.now();
    const lane = turn.subscription;
    const { end } = result;
    lane.learn(result, now);
    this.#adjust(turn, -1, -bytes);
    // Receivers that began to hang together would otherwise time out and reconnect together for ever.
    const hangs = end?.kind === "failed" && end.reason === "timeout" && lane.isSilent(now);
    if (hangs) this.rest(lane, Math.random() * maxRestAfterTimeoutMs);
    if (lane.wantsTurn) this.#enqueue(lane, now);
    else this.bell.ring();
  }

  rest(lane: Lane, ms: number): void {
    const now = performance.now();
    if (lane.restsUntil > now) return;
    lane.restsUntil = now + ms;
    setTimeout(() => {
      lane.restsUntil = 0;
      this.offer(lane);
    }, ms).unref();
  }

  forgetLanesIdleFor(ms: number): void {
    const now = performance.now();
    for (const [name, lane] of this.#lanes) {
      const inUse = lane.wantsTurn || lane.load.slots > 0 || lane.restsUntil > now;
      if (!inUse && now - lane.lastActiveAt > ms) this.#lanes.delete(name);
    }
  }

  #enqueue(lane: Lane, now: number): void {
    this.#waiting[lane.standing(now)].add(lane);
    this.bell.ring();
  }

  /** Standings take turns too, so that a busy healthy subscription cannot starve a new one. */
  #nextStanding(capacity: Capacity): Standing | undefined {
    const index = this.#rota.findIndex(
      (standing) => this.#waiting[standing].size > 0 && capacity.hasRoomFor(standing),
    );
    if (index < 0) return undefined;
    this.#rota.push(...this.#rota.splice(index, 1));
    return this.#rota.at(-1);
  }

  #openTurn(lane: Lane, byteCeiling: number, now: number): Turn {
    const turn = {
      subscription: lane,
      wanted: 0,
      after: lane.resumeAfter(now),
      byteCeiling,
      startedAt: now,
      open: 0,
    };
    lane.turns.add(turn);
    this.#busy.add(lane);
    return turn;
  }

  #adjust(turn: Turn, slots: number, bytes: number): void {
    const lane = turn.subscription;
    turn.open += slots;
    lane.load.slots += slots;
    lane.load.bytes += bytes;
    this.load.slots += slots;
    this.load.bytes += bytes;
    if (turn.open === 0) lane.turns.delete(turn);
    if (lane.load.slots === 0) this.#busy.delete(lane);
  }
}
