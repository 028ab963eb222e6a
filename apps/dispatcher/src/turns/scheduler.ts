import type { Settings } from "@weave-outbox/runtime";
import type { Candidate, SubscriptionKey } from "@weave-outbox/store";
import { Capacity } from "./capacity.ts";
import type { Clock } from "./clock.ts";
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

const maxOwnRestMs = 1_000;
const loadedBy = { leases: 32, forMs: 100 };
const minWideWindow = 32;
const refillBelow = 3 / 4;

/** Decides whose turn it is and how much each may take. Slots are reserved here before anything is claimed. */
export class Scheduler {
  readonly load: Load = { slots: 0, bytes: 0 };
  readonly #limits: Limits;
  readonly #clock: Clock;
  readonly #onChange: () => void;
  readonly #lanes = new Map<string, Lane>();
  readonly #busy = new Set<Lane>();
  readonly #waiting: Record<Standing, FairQueue<Lane>> = {
    answering: new FairQueue(),
    unproven: new FairQueue(),
    suspect: new FairQueue(),
  };
  readonly #rota: Standing[] = ["answering", "unproven", "suspect"];
  #loadedUntil = 0;

  /** `onChange` is called when a plan may have something in it. */
  constructor(limits: Limits, clock: Clock, onChange: () => void) {
    this.#limits = limits;
    this.#clock = clock;
    this.#onChange = onChange;
  }

  get isFull(): boolean {
    return this.load.slots >= this.#limits.maxInFlight || this.load.bytes >= this.#limits.maxBytes;
  }

  /** Claims are coming back large, so throughput matters more than a few milliseconds. */
  get isLoaded(): boolean {
    return this.#clock.now() < this.#loadedUntil;
  }

  laneOf(key: SubscriptionKey): Lane {
    const name = `${key.tenantId}/${key.environmentId}/${key.subscriptionId}`;
    const lane = this.#lanes.get(name) ?? new Lane(key, this.#clock.now());
    this.#lanes.set(name, lane);
    return lane;
  }

  /** Notes that a subscription has ready deliveries. */
  offer(lane: Lane): void {
    lane.wantsTurn = true;
    this.#enqueue(lane, this.#clock.now());
  }

  /** The same, for deliveries that have come back behind the lane's position. */
  offerFromStart(key: SubscriptionKey): void {
    const lane = this.laneOf(key);
    lane.reached(null);
    this.offer(lane);
  }

  /** Shares out the free slots. Each turn must be answered with `claimed`. */
  plan(longestTurn: number): Turn[] {
    const now = this.#clock.now();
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
      const isSilent = standing !== "answering" && lane.isSilent(now);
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
    if (leases >= loadedBy.leases) this.#loadedUntil = this.#clock.now() + loadedBy.forMs;
  }

  /** Frees the slot of a send that has ended. */
  release(turn: Turn, bytes: number, result: SendResult): void {
    const now = this.#clock.now();
    const lane = turn.subscription;
    const { end } = result;
    lane.learn(result, now);
    this.#adjust(turn, -1, -bytes);
    // Receivers that began to hang together would otherwise time out and reconnect together for ever.
    const hangs = end?.kind === "failed" && end.reason === "timeout" && lane.isSilent(now);
    if (hangs) this.rest(lane, this.#clock.random() * maxOwnRestMs);
    if (lane.wantsTurn) this.#enqueue(lane, now);
    else this.#onChange();
  }

  rest(lane: Lane, ms: number): void {
    const now = this.#clock.now();
    if (lane.restsUntil > now) return;
    const until = now + ms;
    lane.restsUntil = until;
    this.#clock.after(ms, () => {
      if (lane.restsUntil === until) lane.restsUntil = 0;
      this.offer(lane);
    });
  }

  /** Offers a subscription that a survey found. Returns whether that was news. */
  surveyed(candidate: Pick<Candidate, keyof SubscriptionKey | "silent" | "rateWaitMs">): boolean {
    const lane = this.laneOf(candidate);
    if (candidate.silent) lane.suspectIfUnproven();
    // Only a rate limit gives a longer rest than the scheduler's own, so this one has been raised since.
    if (lane.restsUntil > this.#clock.now() + candidate.rateWaitMs + maxOwnRestMs) lane.restsUntil = 0;
    const isNews = !lane.wantsTurn && lane.load.slots === 0 && lane.restsUntil === 0;
    this.offer(lane);
    return isNews;
  }

  forgetLanesIdleFor(ms: number): void {
    const now = this.#clock.now();
    for (const [name, lane] of this.#lanes) {
      const inUse = lane.wantsTurn || lane.load.slots > 0 || lane.restsUntil > now;
      if (!inUse && now - lane.lastActiveAt > ms) this.#lanes.delete(name);
    }
  }

  #enqueue(lane: Lane, now: number): void {
    this.#waiting[lane.standing(now)].add(lane);
    this.#onChange();
  }

  /** Standings take turns too, so that a busy subscription cannot starve a new one. */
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
