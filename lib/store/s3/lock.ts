/** The catalog lock on S3: the object `LOCK`, which is never deleted, and is only written on a condition. */

import { toBytes } from "../../base/bytes.ts";
import { type LeaseTerms, LOCK_OBJECT } from "../cloud/lease.ts";
import { bodyText } from "../cloud/listing.ts";
import { RequestFailure } from "../http/request.ts";
import type { Bucket } from "./bucket.ts";
import type { Fence } from "./fence.ts";

/** `held HOLDER MILLISECONDS NONCE`. Anything else, such as the empty `LOCK` of a copied folder, is free. */
const HELD = /^held (\S+) (\d{1,6}) /;
/** The service's dates are cut to whole seconds. */
const ROUNDING_MS = 1000;

/** The lock as it was read. */
interface Seen {
  etag: string;
  holder: string | null;
  leaseMs: number;
  /** Since it was written, by the service's clock. */
  ageMs: number;
}

/** The requests of one holder. */
export class ObjectLease implements LeaseTerms {
  #id = crypto.randomUUID();
  #etag: string | undefined;
  /** When somebody else's lock was first seen with this ETag. */
  #watched = { etag: "", sinceMs: 0 };

  constructor(readonly bucket: Bucket, readonly fence: Fence) {}

  async acquire(): Promise<boolean> {
    const seen = await this.#read();
    if (seen?.holder && seen.holder !== this.#id) {
      if (seen.etag !== this.#watched.etag) this.#watched = { etag: seen.etag, sinceMs: performance.now() };
      // Watching it covers a service whose clock has been set back.
      const watchedMs = performance.now() - this.#watched.sinceMs;
      if (!(seen.ageMs - ROUNDING_MS >= seen.leaseMs || watchedMs >= seen.leaseMs)) return false;
    }
    this.#etag = seen?.etag;
    return await this.#rewrite("held");
  }

  renew(): Promise<boolean> {
    return this.#rewrite("held");
  }

  /** A lock that cannot be handed over yet is left to lapse. */
  async release(): Promise<boolean> {
    const note = await this.fence.handOver();
    return note !== null && await this.#rewrite("free", note);
  }

  /** If our own earlier write arrived and its reply was lost, the ETag has changed and the lock is still ours. */
  async #rewrite(state: "held" | "free", note = ""): Promise<boolean> {
    if (await this.#write(state, note)) return true;
    const seen = await this.#read();
    if (seen?.holder !== this.#id) return false;
    this.#etag = seen.etag;
    if (await this.#write(state, note)) return true;
    throw new RequestFailure("the lock changed while it was being written", 0);
  }

  /** Each write has a random word in it. An ETag is a hash of the content, so each then gets a new one. */
  async #write(state: "held" | "free", note: string): Promise<boolean> {
    const { code, headers } = await this.bucket.command({
      method: "PUT",
      path: LOCK_OBJECT,
      headers: this.#etag ? this.bucket.ifMatch(this.#etag) : { "if-none-match": "*" },
      body: toBytes(`${state} ${this.#id} ${this.bucket.client.timing.leaseMs} ${crypto.randomUUID()}\n${note}`),
      expected: ["PreconditionFailed", "NoSuchKey"],
    });
    if (code === null) this.#etag = etagIn(headers);
    return code === null;
  }

  async #read(): Promise<Seen | null> {
    const answer = await this.bucket.call({ method: "GET", path: LOCK_OBJECT, expected: ["NoSuchKey"] });
    if (answer.code !== null) return null;
    const text = await bodyText(answer);
    this.fence.takeOver(text);
    const [, holder = null, leaseMs] = HELD.exec(text) ?? [];
    const [nowMs, writtenMs] = ["date", "last-modified"].map((name) => Date.parse(answer.headers.get(name) ?? ""));
    return { etag: etagIn(answer.headers), holder, leaseMs: Number(leaseMs), ageMs: nowMs! - writtenMs! };
  }
}

/** The ETag of an object that has been read or written. */
export function etagIn(headers: Headers): string {
  const etag = headers.get("etag");
  if (!etag) throw new RequestFailure("the answer lacks the ETag that S3 always sends", 0);
  return etag;
}
