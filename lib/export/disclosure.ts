/** The embargo rules. Every format is written from what this lets through, and sees nothing else of the records. */

import { claimOf } from "../format/imported.ts";
import { labelOf, sealReasonIn } from "../format/leaf.ts";
import type { VersionId } from "../format/paths.ts";
import type { Producer } from "../format/root.ts";
import { formatInstant } from "../format/time.ts";
import type { RecordedEdition, RecordedLeaf, RecordedMove, RecordedProduct, RecordedVersion } from "./recorded.ts";

const EMBARGOED = "embargoed";
const EMBARGO_CHANGE = "embargo-change";

/** An edition that may be shown. */
export interface ShownEdition {
  productId: string;
  id: string;
  /** The id of the edition that it follows. */
  previous: string | null;
  manifestSha256: string | null;
  schemaVersion: string | null;
  label: string | null;
  /** The reason given for sealing it, if that version is left out and so cannot give it. */
  description: string | null;
  /** Whether it went back under embargo, so that only when it was live is told. */
  isWithheld: boolean;
  isImported: boolean;
}

/** One stay of an edition in one state. */
export interface Stay {
  edition: ShownEdition;
  state: string;
  releaseAt: string | null;
  entered: ShownVersion;
  /** Whether it began before the history did, so that `entered` is only where it is first seen. */
  isInherited: boolean;
  left: ShownVersion | null;
  /**
   * Of a live stay whose entry gave another time than that of its version, as after a correction: every time given.
   * From a version on, the entry says that its edition has been live since `at`.
   */
  datings?: { from: ShownVersion; at: string }[];
}

/** A change of state. Null is no state that may be shown. */
export interface ShownMove {
  edition: ShownEdition;
  from: Stay | null;
  to: Stay | null;
}

/** A product's leaf, from the version that changed it until the next that does. */
export interface Occurrence {
  productId: string;
  /** Null if the leaf holds something hidden. */
  sha256: string | null;
  /** The version that made the occurrence before it. */
  replaces: ShownVersion | null;
}

/** A version that may be shown. */
export interface ShownVersion extends VersionId {
  /** Its effective time. */
  atUs: number;
  at: string;
  kind: string;
  actor: string | null;
  reason: string | null;
  /** Whether it has a reason that may not be shown. */
  isReasonWithheld: boolean;
  producer: Producer;
  /** Null if it is hidden. */
  embargo: boolean | null;
  checkpoint: boolean;
  lost: boolean;
  isLateStart: boolean;
  builtFrom: ShownVersion | null;
  moves: ShownMove[];
  leaves: Occurrence[];
}

/** What the public may know of an edition's state: nothing until it has been live, and nothing while it is embargoed. */
export function shownState(state: string | null, wasLive: boolean): string | null {
  return wasLive && state !== EMBARGOED ? state : null;
}

/** What the public may know of a version's kind and reason, given whether it touches an edition that was never live. */
export function shownEvent(
  { kind, reason }: { kind: string; reason: string | null },
  touchesHidden: boolean,
): { kind: string; reason: string | null } {
  return kind === EMBARGO_CHANGE ? { kind: "change", reason: null } : { kind, reason: touchesHidden ? null : reason };
}

/** Applies the embargo rules to each version, oldest first, or with `includeEmbargoed` lets all of it through. */
export class Censor {
  /** The reasons that were kept back, so that nothing else repeats them. */
  readonly withheldReasons = new Set<string | null>();
  /** The reasons of seals that are left out, by the editions that they made. */
  #descriptions = new Map<RecordedEdition, string>();
  /** The latest version with each `seq`, or if that is left out, the one that links to it pass over to. */
  #bySeq = new Map<number | null, ShownVersion | null>();
  #editions = new Map<RecordedEdition, ShownEdition>();
  #stays = new Map<RecordedEdition, Stay | null>();
  #lastLeaf = new Map<RecordedProduct, ShownVersion | null>();
  /** The entries of each product's current leaf that may not be shown. */
  #secretEntries = new Map<RecordedProduct, Set<RecordedEdition>>();

  constructor(readonly includeEmbargoed: boolean) {}

  /** What may be shown of the next version, or null if it is left out. */
  pass(recorded: RecordedVersion): ShownVersion | null {
    const { version, moves, leaves, expunged } = recorded;
    const step = this.#emptyStep(recorded);
    const shownProducts = new Set<RecordedProduct>();
    for (const move of moves) if (this.#move(move, step)) shownProducts.add(move.edition.product);
    for (const leaf of leaves) this.#leaf(leaf, { step, hasShownEntry: shownProducts.has(leaf.product) });

    const isSecretKind = !this.includeEmbargoed && step.kind === EMBARGO_CHANGE;
    const isEmpty = step.moves.length + step.leaves.length === 0;
    const hadContent = (!this.includeEmbargoed && moves.length + leaves.length > 0) ||
      expunged.some((edition) => this.#isSecret(edition));
    // A new epoch shows in the name of every later version, so a restore always has something to show.
    const isLeftOut = isEmpty && (isSecretKind || (hadContent && step.kind !== "restore"));
    const touchesHidden = moves.some(({ edition }) => this.#isSecret(edition));
    if (step.reason !== null && isLeftOut && !touchesHidden && step.kind === "seal") {
      for (const { edition } of moves) if (!this.#editions.has(edition)) this.#descriptions.set(edition, step.reason);
    }
    const shown = this.includeEmbargoed ? step : shownEvent(step, isLeftOut || touchesHidden);
    step.kind = shown.kind;
    if (shown.reason !== step.reason) {
      this.withheldReasons.add(step.reason);
      step.isReasonWithheld = true;
      step.reason = null;
    }
    this.#bySeq.set(version.seq, isLeftOut ? step.builtFrom : step);
    return isLeftOut ? null : step;
  }

  #emptyStep({ version, isLateStart }: RecordedVersion): ShownVersion {
    return {
      restore_epoch: version.restore_epoch,
      seq: version.seq,
      atUs: version.effectiveUs,
      at: formatInstant(version.effectiveUs),
      kind: version.event.kind,
      actor: version.event.actor || null,
      reason: version.event.reason || null,
      isReasonWithheld: false,
      producer: version.producer,
      embargo: this.includeEmbargoed ? version.embargo : null,
      checkpoint: version.checkpoint,
      lost: version.lost,
      isLateStart,
      builtFrom: this.#bySeq.get(version.previous_inventory) ?? null,
      moves: [],
      leaves: [],
    };
  }

  #isHidden(edition: RecordedEdition | undefined): boolean {
    return !this.includeEmbargoed && !edition?.wasLive;
  }

  /** Whether nothing may be told of what an edition holds: it is hidden, or has gone back under embargo. */
  #isSecret(edition: RecordedEdition | undefined): boolean {
    return this.#isHidden(edition) || (!this.includeEmbargoed && !!edition?.isUnderEmbargo);
  }

  /** Adds a move to `step` if it changes a state that may be shown. True if the entry, old or new, may be shown. */
  #move({ edition: source, to, hasEntry, at, isInherited }: RecordedMove, step: ShownVersion): boolean {
    const isSecret = !this.includeEmbargoed && shownState(to, source.wasLive) === null;
    const secrets = this.#secretEntries.get(source.product);
    if ((isSecret || this.#isSecret(source)) && hasEntry) {
      this.#secretEntries.set(source.product, (secrets ?? new Set()).add(source));
    } else secrets?.delete(source);

    const state = isSecret ? null : to;
    const from = this.#stays.get(source) ?? null;
    const releaseAt = state === EMBARGOED ? at : null;
    if (state === (from?.state ?? null)) {
      if (from) from.releaseAt = releaseAt;
      if (from && state === "live") (from.datings ??= []).push({ from: step, at: at ?? step.at });
      return from !== null;
    }
    const edition = this.#editions.get(source) ?? this.#newEdition(source);
    const stay: Stay | null = state === null
      ? null
      : { edition, state, releaseAt, entered: step, isInherited, left: null };
    if (from) from.left = step;
    if (stay?.state === "live" && at !== null) stay.datings = [{ from: step, at }];
    this.#stays.set(source, stay);
    step.moves.push({ edition, from, to: stay });
    return true;
  }

  #newEdition(source: RecordedEdition): ShownEdition {
    const { product, id, entry } = source;
    const previous = entry?.previous ?? null;
    const follows = previous !== null && previous !== id && !this.#isHidden(product.editions.get(previous));
    const edition = {
      productId: product.id,
      id,
      previous: follows ? previous : null,
      manifestSha256: entry?.manifest_sha256 ?? null,
      schemaVersion: entry?.schema_version ?? null,
      label: labelOf(entry),
      description: this.#descriptions.get(source) ?? (entry && sealReasonIn(entry)),
      isWithheld: this.#isSecret(source),
      isImported: claimOf(entry) !== null,
    };
    if (edition.isWithheld) Object.assign(edition, { manifestSha256: null, label: null, description: null });
    this.#descriptions.delete(source);
    this.#editions.set(source, edition);
    return edition;
  }

  #leaf(
    { product, sha256, hasOwnChange }: RecordedLeaf,
    { step, hasShownEntry }: { step: ShownVersion; hasShownEntry: boolean },
  ): void {
    const replaces = this.#lastLeaf.get(product) ?? null;
    if (sha256 === null) return void this.#lastLeaf.set(product, null);
    const isKnown = this.includeEmbargoed || replaces !== null || product.editions.size === 0;
    if (!hasShownEntry && !(hasOwnChange && isKnown)) return;
    const holdsSecret = (this.#secretEntries.get(product)?.size ?? 0) > 0;
    step.leaves.push({ productId: product.id, sha256: holdsSecret ? null : sha256, replaces });
    this.#lastLeaf.set(product, step);
  }
}
