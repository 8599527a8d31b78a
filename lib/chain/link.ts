/** A record's place on the chain. */

import type { Finding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { recordPath, type VersionId } from "../format/paths.ts";
import { encodeRecord, type RecordHeader, recordHeaderOf, type RootFields } from "../format/record.ts";
import { instantUs, monthOf } from "../format/time.ts";

/** A record's header and hash, and where to get the rest of it. */
export interface Link extends RecordHeader {
  record_sha256: string;
  /** The record's own object, or the segment that holds it. */
  path: string;
  /** Where it starts in a segment, or null in its own object. */
  offset: number | null;
  sizeBytes: number;
  /** The record itself, if it was derived in memory, or has been kept to save reading it again. */
  bytes?: Uint8Array;
}

/** A version whose record cannot be had. What is known of it comes from the next record, or from its root. */
export interface Gap extends VersionId {
  root_sha256: string | null;
  record_sha256: string | null;
  checkpoint?: undefined;
  /** Why, unless that has been reported already. */
  findings: Finding[];
}

/** Tells a record from a gap. */
export const isLink = <T extends Link | Gap>(place: T): place is Exclude<T, Gap> => !("findings" in place);

/** The gap where the record of a version belongs. */
export function gapAt(known: VersionId & Partial<Omit<Gap, "checkpoint">>, findings: Finding[] = []): Gap {
  const { restore_epoch, seq, root_sha256 = null, record_sha256 = null } = known;
  return { restore_epoch, seq, root_sha256, record_sha256, findings };
}

/** A version's own record and those before it, newest first. Nothing, for a version that has no record. */
export type Lineage = () => AsyncIterable<Link> | Iterable<Link>;

/** A record that has no place on the chain yet. A {@link Linker} adds the fields that give it one. */
export interface UnlinkedRecord {
  fields: RootFields;
  /** From `encodeRecordBody`. */
  body: Uint8Array;
}

/** Follows the chain forward, and knows what the chain fields of the next record must be. */
export class Linker {
  /** The last record that it has passed. */
  previous: Link | null;
  #latestMonth: number;

  /** `checkpointAt` is the `created_at` of `previous`'s checkpoint, which has the latest month of its epoch so far. */
  constructor(readonly catalogId: string, start: { previous: Link; checkpointAt: string } | null = null) {
    this.previous = start?.previous ?? null;
    this.#latestMonth = start ? monthOf(instantUs(start.checkpointAt)) : -Infinity;
  }

  /**
   * A linker that goes on after the newest record of `lineage`. It walks back to the checkpoint, to learn the epoch's
   * latest month. A caller that will add one record only, dated `nextAt`, lets it stop at any record of that month
   * or later: that is enough to show that the new record is no checkpoint.
   */
  static async after(catalogId: string, lineage: Lineage, nextAt?: string): Promise<Linker> {
    let previous: Link | null = null;
    for await (const link of lineage()) {
      previous ??= link;
      const isLateEnough = nextAt !== undefined && monthOf(instantUs(link.created_at)) >= monthOf(instantUs(nextAt));
      if (link.checkpoint || isLateEnough) return new Linker(catalogId, { previous, checkpointAt: link.created_at });
    }
    return new Linker(catalogId);
  }

  /** The header that the next record must have, if it is for this root. */
  headerFor(fields: RootFields): RecordHeader {
    const { previous } = this;
    const sameEpoch = previous?.restore_epoch === fields.restore_epoch;
    const checkpoint = !sameEpoch || monthOf(instantUs(fields.created_at)) > this.#latestMonth;
    return recordHeaderOf({
      ...fields,
      catalog_id: this.catalogId,
      previous,
      previous_record_sha256: sameEpoch ? previous.record_sha256 : null,
      previous_epoch_last_sha256: sameEpoch ? undefined : previous?.record_sha256,
      history_starts_at: previous ? undefined : fields.seq,
      checkpoint,
      segment: checkpoint ? fields.seq : previous.segment,
    });
  }

  /** Moves on past a record. */
  pass(link: Link): void {
    const month = monthOf(instantUs(link.created_at));
    const sameEpoch = link.restore_epoch === this.previous?.restore_epoch;
    this.#latestMonth = sameEpoch ? Math.max(this.#latestMonth, month) : month;
    this.previous = link;
  }

  /** Makes the next record. */
  append({ fields, body }: UnlinkedRecord): Link & { bytes: Uint8Array } {
    const header = this.headerFor(fields);
    const bytes = encodeRecord(header, body);
    const place = { path: recordPath(header), offset: null, sizeBytes: bytes.length };
    const link = { ...header, record_sha256: sha256(bytes), ...place, bytes };
    this.pass(link);
    return link;
  }
}

/** The name of the first known field in which two headers differ, or null. */
export function differingField(a: RecordHeader, b: RecordHeader): string | null {
  const [left, right] = [recordHeaderOf(a), recordHeaderOf(b)];
  if (JSON.stringify(left) === JSON.stringify(right)) return null;
  const keys = Object.keys(left) as (keyof RecordHeader)[];
  return keys.find((key) => JSON.stringify(left[key]) !== JSON.stringify(right[key])) ?? null;
}
