/** The catalog lock in a cloud: a claim on the object `LOCK` that lapses, and is renewed for as long as it is held. */

import { sleep } from "../../base/concurrent.ts";
import { unfinished } from "../../base/errors.ts";
import { onInterrupt, unlessInterrupted } from "../../base/interrupt.ts";
import { Client, RequestFailure } from "../http/request.ts";
import { type LockOptions, lockTimedOut } from "../store.ts";

/** The object that the lock is kept on. */
export const LOCK_OBJECT = "LOCK";
const RENEWALS_PER_LEASE = 6;
/** No write starts on a renewal older than this much of the lease, which leaves it the rest to arrive. */
const TRUSTED_SHARE = 1 / 3;
const MAX_POLL_MS = 1_000;

/** A cloud's requests for one holder. Each is one attempt, which can be repeated if its reply is lost. */
export interface LeaseTerms {
  /** False if somebody else holds the lock. */
  acquire(): Promise<boolean>;
  /** False if somebody else has had it since. */
  renew(): Promise<boolean>;
  release(): Promise<boolean>;
}

/** Tells the time since it was made. Either clock can mislead: one stops in sleep, and the other can be set back. */
function stopwatch(): () => number {
  const [wallMs, steadyMs] = [Date.now(), performance.now()];
  return () => Math.max(Date.now() - wallMs, performance.now() - steadyMs);
}

/** A lease guards only its own object, so its holder must ask, before each write, whether it still has it. */
export class Lease {
  #client: Client;
  /** The time since the last renewal that succeeded was sent. */
  #ageMs = (): number => Infinity;
  #isHeld = false;
  /** Set before the release is sent, so that an interrupted command starts no further write. */
  #isReleased = false;
  /** The request that takes or renews it, while that is under way. */
  #asking: Promise<boolean> | null = null;
  #forget = (): void => {};
  #timer: ReturnType<typeof setInterval> | undefined;

  /** It has a client of its own, so that a renewal never queues behind the writes that wait for it. */
  constructor({ address, timing }: Client, readonly terms: LeaseTerms) {
    this.#client = new Client(address, timing);
  }

  /** Waits for the lease, and keeps it renewed. */
  async acquire(options: LockOptions): Promise<void> {
    // The service has given the lease before its answer arrives, and a signal can come in between.
    this.#forget = onInterrupt(() => this.release());
    try {
      await this.#waitForTurn(options);
    } catch (error) {
      this.#forget();
      throw error;
    }
    // A renewal that fails here is made again, and reported, by the next write.
    this.#timer = setInterval(() => this.renew().catch(() => {}), this.#client.timing.leaseMs / RENEWALS_PER_LEASE);
  }

  async #waitForTurn({ timeoutMs, onWait }: LockOptions): Promise<void> {
    const { address, timing } = this.#client;
    const waitedMs = stopwatch();
    for (let polls = 0;; polls++) {
      await unlessInterrupted();
      if (await this.#ask("acquire")) return;
      if (polls === 0) onWait?.();
      if (waitedMs() >= timeoutMs) throw lockTimedOut(address.location, timeoutMs);
      const pauseMs = Math.min(timing.backoffMs * 1.5 ** polls, MAX_POLL_MS) * (0.5 + Math.random());
      await sleep(Math.min(pauseMs, timeoutMs - waitedMs()));
    }
  }

  /** Throws unless the lease is known to last a good while yet. */
  async check(): Promise<void> {
    const trustedMs = this.#client.timing.leaseMs * TRUSTED_SHARE;
    if (!this.#isHeld || this.#isReleased || this.#ageMs() > trustedMs) await this.renew();
    if (this.#ageMs() > trustedMs) throw new RequestFailure("renewing the lock takes too long", 0);
  }

  /** Throws if the lease is lost. One that lapsed is renewed only if nobody has had it since, so it is still good. */
  async renew(): Promise<void> {
    if (this.#isHeld && !this.#isReleased) await this.#ask("renew");
    if (!this.#isHeld || this.#isReleased) {
      throw unfinished(
        `Cannot go on writing to ${this.#client.address.location}: the lock was lost, and another writer may have it`,
      );
    }
  }

  /** Never fails: the work is done by now, and a lease that is left behind lapses. */
  async release(): Promise<void> {
    clearInterval(this.#timer);
    this.#isReleased = true;
    await this.#asking?.catch(() => {});
    if (this.#isHeld) await this.#send("release").catch(() => {});
    this.#forget();
  }

  #ask(action: "acquire" | "renew"): Promise<boolean> {
    return this.#asking ??= this.#send(action).then((isHeld) => this.#isHeld = isHeld)
      .finally(() => this.#asking = null);
  }

  #send(action: keyof LeaseTerms): Promise<boolean> {
    return this.#client.retrying(`${action} the lock`, async () => {
      const ageMs = stopwatch();
      const isDone = await this.terms[action]();
      if (isDone) this.#ageMs = ageMs;
      return isDone;
    });
  }
}
