/** When a family's contract ends, and from that, whether it is in force on a date. */

import type { AnyMetadata } from "../evidence/metadata.ts";
import type { TermKind } from "../evidence/standing.ts";
import type { Citation } from "../text/receipt.ts";
import { headOf, type Member } from "./order.ts";
import { DEPENDENT_TYPES } from "./rules.ts";

/** The term of a family's contract, after its amendments and notices. It holds on any date. */
export interface FamilyTerm {
  kind: TermKind | "unknown";
  /** An ISO date, unless the kind is `continuing` or `unknown`. */
  ends: string | null;
  /** Why it is unknown. */
  reason: string | null;
  receipts: (Citation & { document_id: string })[];
  /** Who set it at Gate 1, in place of what the documents were read to say. */
  ruled_by: string | null;
}

/** Where a contract stands on one date. */
export interface Standing {
  status: "in-force" | "expired" | "terminated" | "unknown";
  /** Why it is unknown. */
  reason: string | null;
}

const CHANGES = ["amends", "side-letter-to", "related", "terminates"];

function receiptsOf({ id, standing }: AnyMetadata, more: (Citation | null)[] = []): FamilyTerm["receipts"] {
  const cited = standing?.term?.receipts ?? more;
  return cited.flatMap((citation) => citation?.quote ? [{ document_id: id, ...citation }] : []);
}

function unknown(reason: string, receipts: FamilyTerm["receipts"] = []): FamilyTerm {
  return { kind: "unknown", ends: null, reason, receipts, ruled_by: null };
}

function terminationBy(notice: Member, { record, later }: { record?: AnyMetadata; later: AnyMetadata[] }): FamilyTerm {
  const named = record?.references.filter(({ relation }) => relation === "terminates").map(({ receipt }) => receipt);
  const receipts = record ? receiptsOf(record, named) : [];
  const { kind, ends = null } = record?.standing?.term ?? {};
  if (notice.signing === "unsigned") return unknown("the document that terminates it is unsigned", receipts);
  if (kind !== "terminated" || !ends) return unknown("a document terminates it, on a day that is not known", receipts);
  const revival = later.find(({ standing }) => standing?.term && standing.term.kind !== "terminated");
  if (revival) {
    return unknown("a document after the termination speaks of its term", [...receipts, ...receiptsOf(revival)]);
  }
  return { kind, ends, reason: null, receipts, ruled_by: null };
}

/** The term that `members`, in their order, give their main contract. A draft changes nothing. */
export function familyTerm(members: Member[], records: Map<string, AnyMetadata>): FamilyTerm {
  const head = headOf(members);
  const type = records.get(head.id)?.doc_type;
  const changes = members.filter(({ signing, links }) =>
    signing !== "draft" && links.some(({ dst, relation }) => dst === head.id && CHANGES.includes(relation))
  );
  const recordsOf = (some: Member[]): AnyMetadata[] => some.flatMap(({ id }) => records.get(id) ?? []);
  const notice = changes.findLast(({ id, links }) =>
    links.some(({ dst, relation }) => dst === head.id && relation === "terminates") ||
    records.get(id)?.standing?.term?.kind === "terminated"
  );
  if (notice) {
    const later = recordsOf(changes.slice(changes.indexOf(notice) + 1));
    return terminationBy(notice, { record: records.get(notice.id), later });
  }
  if (!type) return unknown("it was not catalogued");
  if (type === "other") return unknown("it was not read as a contract");
  if (DEPENDENT_TYPES.includes(type)) return unknown("its main contract is missing");
  if (head.signing === "draft") return unknown("the room has only a draft of it");
  // Parties who sign an amendment treat the contract as made.
  if (head.signing === "unsigned" && !members.some(({ signing }) => signing === "signed")) {
    return unknown("the room has no signed copy of it");
  }
  const last = recordsOf([head, ...changes]).findLast(({ standing }) => standing?.term);
  const term = last?.standing?.term;
  if (!last || !term) return unknown("no term was found in it");
  const receipts = receiptsOf(last);
  if (term.kind === "terminated") return unknown("it ends another contract", receipts);
  if (term.kind !== "continuing" && !term.ends) return unknown("the day on which it ends is not known", receipts);
  if (last.id !== head.id && members.find(({ id }) => id === last.id)?.signing === "unsigned") {
    return unknown("the document that changes its term is unsigned", receipts);
  }
  return { kind: term.kind, ends: term.ends, reason: null, receipts, ruled_by: null };
}

/** What bears on a standing, besides the term. */
export interface Circumstances {
  /** The dates of the members that are no drafts. */
  dates: string[];
  hasGaps: boolean;
}

/** Where a contract with this term stands on the ISO date `asOf`. It is never called expired if it may have run on. */
export function standingOn(asOf: string, term: FamilyTerm, { dates, hasGaps }: Circumstances): Standing {
  const is = (status: Standing["status"], reason: string | null = null): Standing => ({ status, reason });
  const { kind, ends, reason, ruled_by } = term;
  if (kind === "unknown") return is("unknown", reason);
  if (dates.length > 0 && dates.every((date) => date > asOf)) return is("unknown", "it had not been made by that date");
  if (!ends || asOf < ends) return is("in-force");
  if (kind === "terminated") return is("terminated");
  if (asOf === ends) return is("in-force");
  if (kind === "extendable") return is("unknown", "its term has run out, unless it was renewed");
  if (!ruled_by && hasGaps) return is("unknown", "its term has run out, unless a missing instrument extends it");
  if (!ruled_by && dates.some((date) => date > ends)) {
    return is("unknown", "its term has run out, but a document of the family is dated later");
  }
  return is("expired");
}
