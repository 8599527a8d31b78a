/** Each unit as Gate 1 leaves it: its members in order, its term and its gaps, with people's rulings laid over them. */

import { present } from "../../lib/base/assert.ts";
import type { AnyMetadata, DocType } from "../evidence/metadata.ts";
import { amendmentNumber } from "../evidence/recitals.ts";
import type { Signing } from "../evidence/standing.ts";
import { oneLine } from "../evidence/vocabulary.ts";
import { amendmentGaps, type Gap, gapIdOf, requestsIn } from "../families/amendments.ts";
import { signingOf } from "../families/copies.ts";
import type { Relation } from "../families/edge.ts";
import { type Link, linkKey } from "../families/link.ts";
import { missingInstruments } from "../families/missing.ts";
import { headOf, type Member, membersOf } from "../families/order.ts";
import type { Related } from "../families/relate.ts";
import { type FamilyTerm, familyTerm, type Standing, standingOn } from "../families/standing.ts";
import { decisionsAt, type Matter } from "../gates/decisions.ts";
import type { MapGate } from "../gates/map.ts";
import { type RulingsInForce, standingRulings } from "../gates/standing.ts";
import { type Unit, unitsOf } from "./units.ts";

/** All that is known of one unit's standing, on no particular date. */
export interface UnitStanding {
  unit_id: string;
  /** The main contract, or else the document that names the unit. */
  head: string;
  members: Member[];
  term: FamilyTerm;
  /** With who ruled that the instrument is not needed, if anybody did. */
  gaps: (Gap & { waived_by: string | null })[];
}

/**
 * A unit as its makers and checkers are told of it. It has no file name and no word of a document, since the plan that
 * stores it outlasts a hold. Nor has it the date of the review, so that a new date asks again only where it matters.
 */
export interface FamilyBrief {
  standing: Standing["status"];
  ends: string | null;
  /** The earliest first, without the versions that are set aside. */
  documents: {
    document_id: string;
    kind: DocType | null;
    signing: Signing | null;
    links: { relation: Relation; to: string }[];
    after_review_date?: true;
  }[];
  missing: string[];
}

/** The gaps that nobody has waived. */
export const openGaps = ({ gaps }: UnitStanding): Gap[] => gaps.filter(({ waived_by }) => !waived_by);

function missingInWords({ why, title, dated }: Gap): string {
  if (why === "unreadable") return "A document that may change the contract, in a file that cannot be read";
  const name = why === "named"
    ? "An instrument that a document belongs to"
    : `Amendment ${amendmentNumber(title) ?? ""}`;
  return [name.trim(), dated].filter(Boolean).join(", dated ");
}

const byGate = new WeakMap<MapGate, Standings>();

/** The standing of every unit of a map. */
export class Standings {
  /** By the unit's id. */
  readonly units = new Map<string, UnitStanding>();
  readonly rulings: RulingsInForce;
  /** The canonical records, with what patterns add to them. */
  readonly records: Map<string, AnyMetadata>;
  #matter: Matter;
  #links: Map<string, Link[]>;
  #members = new Map<string, Member>();
  #byHead = new Map<string, UnitStanding>();

  /** The standings on a gate's map. They are worked out once. */
  static of(matter: Matter, { related, gate }: { related: Related; gate: MapGate }): Standings {
    if (!byGate.has(gate)) byGate.set(gate, new Standings(matter, { related, gate }));
    return present(byGate.get(gate), "the gate's standings");
  }

  private constructor(matter: Matter, { related: { records, referrals }, gate }: { related: Related; gate: MapGate }) {
    this.#matter = matter;
    this.records = records;
    this.rulings = standingRulings(decisionsAt(matter.decisions, 1));
    this.#links = new Map(gate.map.families.map(({ family_id, edges }) => [family_id, edges]));
    const signing = (id: string): Signing | null =>
      this.rulings.signatures.get(id)?.ruling ?? signingOf(records.get(id));
    const units = unitsOf(gate.map);
    const isDraft = (id: string): boolean => signing(id) === "draft";
    const room = { documents: matter.documents, records, isDraft, unread: gate.unread };
    const lacking = amendmentGaps(units.map(({ members }) => members), room);
    // A contract that was replaced is worth asking for, but the terms in force do not depend on it.
    const unmet = missingInstruments(referrals, { links: gate.edges, held: new Set() }).flat()
      .filter(({ relation }) => relation !== "supersedes");
    const named = Map.groupBy(unmet, ({ src }) => src);
    for (const { unit_id, members: ids } of units) {
      const members = membersOf(ids, { links: this.#links.get(unit_id) ?? [], records, signingOf: signing });
      for (const member of members) this.#members.set(member.id, member);
      const unnamed = members.flatMap(({ id, is_set_aside }) => !is_set_aside && named.get(id) || [])
        .map(({ src, instrument, reference }): Gap => {
          const { title = null, dated = null, receipt = null } = reference ?? {};
          return {
            gap_id: gapIdOf(instrument),
            why: "named",
            title: title && oneLine(title),
            dated,
            src,
            receipt,
            file: null,
          };
        });
      const distinct = new Map([...unnamed, ...lacking.get(ids) ?? []].map((gap) => [gap.gap_id, gap]));
      const gaps = [...distinct.values()].map((gap) => (
        { ...gap, waived_by: this.rulings.gaps.get(gap.gap_id)?.by ?? null }
      ));
      const term = this.#ruledTerm(ids) ?? familyTerm(members, records);
      const standing = { unit_id, head: headOf(members).id, members, term, gaps };
      this.units.set(unit_id, standing);
      this.#byHead.set(standing.head, standing);
    }
  }

  #ruledTerm(members: string[]): FamilyTerm | null {
    const { ruling, ends = null, by = null } = this.rulings.terms.get(members.join()) ?? {};
    const reason = ruling === "unknown" ? "the documents do not settle it" : null;
    return ruling ? { kind: ruling, ends, reason, receipts: [], ruled_by: by } : null;
  }

  /** The standing of a unit of the map. */
  get({ unit_id }: Pick<Unit, "unit_id">): UnitStanding {
    return present(this.units.get(unit_id), "the unit's standing");
  }

  /** A document's place in its unit, if it is in the room. */
  member(id: string): Member | undefined {
    return this.#members.get(id);
  }

  /** The unit that a document names, if it names one. */
  headedBy(id: string): UnitStanding | undefined {
    return this.#byHead.get(id);
  }

  /** For each amendment to ask for, the gaps that it would fill. Those that `isHeld` documents show are left out. */
  requests(isHeld: (id: string) => boolean): Gap[][] {
    const gaps = [...this.units.values()].flatMap(openGaps);
    return requestsIn(gaps.filter(({ src, file }) => !isHeld(src) && !(file && isHeld(file))), this.#matter.documents);
  }

  /** Where a unit stands on the ISO date `asOf`. */
  on(asOf: string, unit: Pick<Unit, "unit_id">): Standing {
    const standing = this.get(unit);
    const dates = standing.members.flatMap(({ id, signing }) =>
      signing !== "draft" && this.records.get(id)?.dated || []
    );
    return standingOn(asOf, standing.term, { dates, hasGaps: openGaps(standing).length > 0 });
  }

  /** What a review as of `asOf` tells its jobs of a unit. */
  brief(asOf: string, unit: Unit): FamilyBrief {
    const standing = this.get(unit);
    const documents = standing.members.filter(({ is_set_aside }) => !is_set_aside).map((member) => {
      const { id, signing, copy_of } = member;
      const { doc_type = null, dated = null } = this.records.get(id) ?? {};
      const links = copy_of
        ? [{ relation: "duplicate-of" as const, to: copy_of }]
        : member.links.map(({ relation, dst }) => ({ relation, to: dst }));
      const details = { document_id: id, kind: doc_type, signing, links };
      return { ...details, ...dated && dated > asOf && { after_review_date: true as const } };
    });
    const { status } = this.on(asOf, unit);
    return { standing: status, ends: standing.term.ends, documents, missing: openGaps(standing).map(missingInWords) };
  }

  /** Whether a person's ruling on a unit's signatures or term stands. */
  isRuled({ members }: Unit): boolean {
    return this.rulings.terms.has(members.join()) || members.some((id) => this.rulings.signatures.has(id));
  }

  /**
   * Whether the answers that annals 0.2.0 or before got for a unit still serve. Those jobs were told nothing of the
   * family, so they do unless it has a version that does not count, or a person has changed it since.
   */
  isAsBefore({ unit_id, members }: Unit, brief: FamilyBrief): boolean {
    const decisions = decisionsAt(this.#matter.decisions, 1);
    const last = decisions.findLast(({ standing }) => !standing);
    if (!last) return false;
    const keysOf = (links: Link[]): string => links.map(linkKey).sort().join();
    const corrected = decisions.slice(decisions.indexOf(last) + 1).flatMap(({ details = [] }) => details);
    return keysOf(last.edges.filter(({ src }) => members.includes(src))) === keysOf(this.#links.get(unit_id) ?? []) &&
      brief.documents.length === members.length && !corrected.some(({ id }) => members.includes(id)) &&
      !this.isRuled({ unit_id, members }) &&
      (members.length === 1 || !brief.documents.some((one) => one.signing === "draft" || one.after_review_date));
  }
}
