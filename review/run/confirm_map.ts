/** What a form for Gate 1 decides. */

import { refused } from "../../lib/base/errors.ts";
import type { Identity } from "../evidence/metadata.ts";
import { sortedLinks } from "../families/edge.ts";
import { bareLink, type Link, linkKey } from "../families/link.ts";
import { detailsOf, differingDetails, sameDetails, withDetails } from "../gates/corrections.ts";
import { type MapDecision, scanRulings, type Signed } from "../gates/decisions.ts";
import type { FormOf } from "../gates/forms.ts";
import { wayBack } from "../gates/rings.ts";
import type { ScanRuling } from "../metadata/merge.ts";
import type { Session } from "../state/session.ts";
import type { State } from "../state/state.ts";
import type { Changes } from "./changes.ts";
import { standingDecision } from "./confirm_standing.ts";

interface Context {
  session: Session;
  state: State;
  changes: Changes;
}

/** The details that a row states, with those that it leaves out as they are `now`. */
function completed(
  row: Partial<Identity> & { id: string },
  now: Identity | null | undefined,
): Identity & { id: string } {
  const before = detailsOf(now);
  const { id, doc_type = before.doc_type, title = before.title, dated = before.dated, parties = before.parties } = row;
  return { id, doc_type, title, dated, parties };
}

/** Refuses a link that leads in a circle. Those that a person has confirmed before are left to stand. */
function checkCircles(links: Link[], { state: { gate }, changes }: Context): void {
  const standing = new Set(gate?.edges.map(linkKey));
  const inWords = ({ src, relation, dst }: Link): string => `"${changes.file(src)} ${relation} ${changes.file(dst)}"`;
  const sources = new Set(links.map(({ src }) => src));
  for (const link of links.filter(({ dst }) => sources.has(dst))) {
    const isAdded = !standing.has(linkKey(link));
    if (!isAdded && gate?.confirmed) continue;
    // Two documents that cite each other in different ways can be proposed together, and both can be right.
    const way = wayBack(link, isAdded ? links : links.filter(({ relation }) => relation === link.relation));
    if (way) throw changes.invalid(`the links ${[link, ...way].map(inWords).join(" and ")} make a circle; remove one`);
  }
}

/** The links as they stand, with those that the form adds and without those that it removes. */
function linksOf({ edges, touched }: FormOf<1>, { session, state, changes }: Context): Link[] {
  for (const [i, { src, dst }] of edges.entries()) {
    if (src === dst || !session.documents.has(src) || !session.documents.has(dst)) {
      throw changes.invalid(`edges[${i}] must join two different documents of this run`);
    }
  }
  const wanted = new Map(edges.map((link) => [linkKey(link), link]));
  const links = new Map(state.gate!.edges.map((edge) => [linkKey(edge), bareLink(edge)]));
  for (const key of new Set(touched ?? [...links.keys(), ...wanted.keys()])) {
    if (wanted.has(key) === links.has(key)) continue;
    const link = wanted.get(key) ?? links.get(key)!;
    const what = `the link "${changes.file(link.src)} ${link.relation} ${changes.file(link.dst)}"`;
    changes.add(`link ${key}`, { what, how: wanted.has(key) ? "added" : "removed", ids: [link.src, link.dst] });
    if (!links.delete(key)) links.set(key, link);
  }
  checkCircles([...links.values()], { session, state, changes });
  return sortedLinks([...links.values()]);
}

/** To correct the details of a scan is to confirm them. */
function scansOf(rows: FormOf<1>["scans"], { session, state: { merged }, changes }: Context): ScanRuling[] {
  const earlier = scanRulings(session.decisions);
  const reads = new Map(merged.imageReads.map(({ id, proposal }) => [id, proposal]));
  return rows.flatMap(({ ruling, ...row }): ScanRuling[] => {
    const { id } = row;
    if (!reads.has(id)) throw changes.invalid(`${id} is not a scan that awaits a person`);
    const before = earlier.get(id);
    const details = completed(row, before?.record ?? reads.get(id));
    const corrected = differingDetails(before?.record ?? reads.get(id), details);
    const isCorrected = corrected.length > 0;
    const isSettled = ruling === "reject" ? before?.record === null : !isCorrected && (!ruling || before?.record);
    if (isSettled) return [];
    const how = ruling === "reject" ? "left parked" : isCorrected ? "corrected and confirmed" : "confirmed";
    const fields = [...corrected, ...ruling === "reject" || !before?.record ? ["ruling"] : []];
    changes.add(`details ${id}`, { what: `the scan ${changes.file(id)}`, how, ids: [id], fields });
    const record = { ...withDetails(reads.get(id), details), status: "image-read-human-confirmed" as const };
    return [{ id, record: ruling === "reject" ? null : record }];
  });
}

/** The decision in a form for Gate 1. It is refused unless the form shows the links that are proposed now. */
export function mapDecision(form: FormOf<1>, context: Context): Omit<MapDecision, keyof Signed> {
  const { state: { gate, merged }, changes } = context;
  if (!gate) throw refused('Cannot confirm Gate 1: the run is not at that gate; see "annals review status"');
  if (form.plan_id !== gate.plan_id) throw changes.stale("the documents or the proposed links have changed");
  if (merged.counts.deferred > 0 && !form.approve_deferred) {
    const why = `${merged.counts.deferred} documents are deferred, and the file does not approve that lane`;
    throw refused(`Cannot confirm Gate 1: ${why}`);
  }
  const edges = linksOf(form, context);
  const scanIds = new Set(merged.imageReads.map(({ id }) => id));
  const rows = form.details ?? [];
  const corrections = rows.filter(({ id }) => scanIds.has(id)).map((row) => ({ ...row, ruling: "confirm" as const }));
  const scans = scansOf([...form.scans, ...corrections], context);
  const details = rows.filter(({ id }) => !scanIds.has(id)).map((row) => completed(row, merged.records.get(row.id)))
    .filter((row) => !sameDetails(row, merged.records.get(row.id)));
  for (const row of details) {
    const { id } = row;
    if (!context.session.documents.has(id)) throw changes.invalid(`${id} is not a document of this run`);
    const fields = differingDetails(merged.records.get(id), row);
    changes.add(`details ${id}`, { what: `the details of ${changes.file(id)}`, how: "corrected", ids: [id], fields });
  }
  const { approve_deferred } = form;
  return {
    gate: 1,
    basis_id: gate.basis_id,
    documents: [...context.session.documents.keys()].sort(),
    seen: gate.proposed.map(bareLink),
    edges,
    scans,
    details,
    standing: standingDecision(form, { ...context, edges }),
    approve_deferred,
  };
}
