/**
 * A DELETE that is delayed on the network could arrive after another writer has made the same object again, and remove
 * it. `If-Match` cannot prevent that: the same bytes get the same ETag, and some servers ignore it on DELETE. So each
 * request is signed with a deadline, after which the service refuses it. The deadline passes before the lock can lapse,
 * and no writer makes that object again until it has.
 */

import { present } from "../../base/assert.ts";
import { sleep } from "../../base/concurrent.ts";
import { sha256 } from "../../base/hash.ts";
import type { Lease } from "../cloud/lease.ts";
import { RequestFailure } from "../http/request.ts";
import type { Bucket } from "./bucket.ts";
import type { Sender } from "./multipart.ts";

/** A request starts in the first third of a lease, and may take this much more. The rest is for carrying it out. */
const VALID_SHARE = 1 / 3;
/** For a request that the service took at the last moment. */
const MARGIN_MS = 1000;
/** A seal renews its claim on a timer, so a deletion can be under way just as the lock is freed. */
const [MAX_HAND_OVER_MS, POLL_MS] = [2000, 20];

const tagOf = (path: string): string => sha256(path).slice(0, 12);

/** Sends the requests of one store that make an object appear, change or go. */
export class Fence {
  /** By a path's tag: until when, by the service's clock, a request could still undo a write there. */
  #unsafeUntilMs = new Map<string, number>();
  /** The tags of deletions that are not known to have been carried out, or refused. */
  #unanswered = new Set<string>();

  constructor(readonly bucket: Bucket) {}

  /** Sends with deadlines. A creation is given one too, but cannot undo anything. */
  sender(action: "create" | "replace" | "delete", lease: Lease | undefined): Sender {
    const { bucket, bucket: { client } } = this;
    return (request, use) =>
      client.retrying(`${action === "delete" ? action : "write"} ${request.path}`, async () => {
        // It is set before the lease is checked, so no pause of this process can carry it past the lease.
        const deadlineMs = Math.ceil((bucket.clockMs() + client.timing.leaseMs * VALID_SHARE) / 1000) * 1000;
        await lease?.check();
        const tag = tagOf(present(request.path, "the path of a write"));
        const wasUnanswered = this.#unanswered.has(tag);
        // Even one that is answered may have been sent twice: `fetch` and proxies try again without saying so.
        if (action === "delete") {
          this.#unsafeUntilMs.set(tag, deadlineMs + MARGIN_MS);
          this.#unanswered.add(tag);
        }
        try {
          const answer = await bucket.command({ ...request, deadlineMs });
          this.#unanswered.delete(tag);
          return use(answer);
        } catch (error) {
          const isRefused = error instanceof RequestFailure && error.isRefusal;
          if (isRefused && !wasUnanswered) this.#unanswered.delete(tag);
          if (!isRefused && action === "replace") this.#unsafeUntilMs.set(tag, deadlineMs + MARGIN_MS);
          throw error;
        }
      });
  }

  /** Waits until no earlier request can undo a write to `path`. */
  async clear(path: string): Promise<void> {
    const waitMs = this.#unsafeUntilMs.size > 0 ? this.#waitMs(tagOf(path)) : 0;
    if (waitMs > 0) await sleep(waitMs);
  }

  /** What the lock's next holder must know. Null if an object that it would find there could still go. */
  async handOver(): Promise<string | null> {
    for (let polls = 0; [...this.#unanswered].some((tag) => this.#waitMs(tag) > 0); polls++) {
      if (polls * POLL_MS >= MAX_HAND_OVER_MS) return null;
      await sleep(POLL_MS);
    }
    return [...this.#unsafeUntilMs].filter(([tag]) => this.#waitMs(tag) > 0)
      .map(([tag, untilMs]) => `${tag} ${untilMs}\n`).join("");
  }

  /** Takes note of what an earlier holder has handed over. */
  takeOver(text: string): void {
    const latestMs = Math.floor(this.bucket.clockMs() + this.bucket.client.timing.leaseMs);
    for (const [, tag, untilMs] of text.matchAll(/^([\da-f]{12}) (\d+)$/gm)) {
      this.#unsafeUntilMs.set(tag!, Math.max(this.#unsafeUntilMs.get(tag!) ?? 0, Math.min(Number(untilMs), latestMs)));
    }
  }

  #waitMs(tag: string): number {
    return (this.#unsafeUntilMs.get(tag) ?? 0) - this.bucket.clockMs();
  }
}
