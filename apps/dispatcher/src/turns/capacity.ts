import type { Lane, Load, Standing } from "./lane.ts";

// Suspects together get half of the process, and with the unproven three quarters, so that a quarter is
// always there for subscriptions known to answer.
const suspectShare = 1 / 2;
const doubtfulShare = 3 / 4;
// One subscription gets this much of what the others leave, so there is always room for one more.
const subscriptionShare = 3 / 4;
// One send tells as much as eight about a receiver that hangs, and each costs a new connection.
const silentSlots = 64;
// A crowd of them is spread over several claims, so that other traffic passes in between.
const doubtfulTurnsPerClaim = 16;

/** The process's send slots and bytes, as one claim finds them and shares them out. */
export class Capacity {
  readonly #limit: Load;
  readonly #used: Record<Standing, Load> = {
    answering: { slots: 0, bytes: 0 },
    unproven: { slots: 0, bytes: 0 },
    suspect: { slots: 0, bytes: 0 },
  };

  #doubtfulLanes: number;
  readonly #doubtfulServed = new Set<Lane>();

  constructor(limit: Load, busyLanes: Iterable<Lane>, doubtfulLanesWaiting: number, now: number) {
    this.#doubtfulLanes = doubtfulLanesWaiting;
    this.#limit = limit;
    for (const lane of busyLanes) {
      const standing = lane.standing(now);
      const used = this.#used[standing];
      if (standing !== "answering") this.#doubtfulLanes++;
      used.slots += lane.load.slots;
      used.bytes += lane.load.bytes;
    }
  }

  /** The most sends for a subscription that is not answering: the more of them there are, the fewer each. */
  get silentWindow(): number {
    return Math.max(1, Math.floor(silentSlots / this.#doubtfulLanes));
  }

  get mostForOne(): number {
    return portion(this.#limit.slots, subscriptionShare);
  }

  hasRoomFor(standing: Standing): boolean {
    if (standing !== "answering" && this.#doubtfulServed.size >= doubtfulTurnsPerClaim) return false;
    return this.#free("slots", standing) > 0 && this.#free("bytes", standing) > 0;
  }

  /** How much more of a resource this lane may take. */
  roomFor(lane: Lane, standing: Standing, resource: keyof Load): number {
    const own = lane.load[resource];
    const share = portion(this.#free(resource, "answering") + own, subscriptionShare);
    return Math.min(this.#free(resource, standing), share - own);
  }

  reserve(lane: Lane, standing: Standing, slots: number): void {
    if (standing !== "answering") this.#doubtfulServed.add(lane);
    this.#used[standing].slots += slots;
  }

  #free(resource: keyof Load, standing: Standing): number {
    const limit = this.#limit[resource];
    const suspect = this.#used.suspect[resource];
    const doubtful = suspect + this.#used.unproven[resource];
    return Math.min(
      limit - doubtful - this.#used.answering[resource],
      standing === "answering" ? limit : portion(limit, doubtfulShare) - doubtful,
      standing === "suspect" ? portion(limit, suspectShare) - suspect : limit,
    );
  }
}

function portion(whole: number, share: number): number {
  return Math.max(1, Math.floor(whole * share));
}
