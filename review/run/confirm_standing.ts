/** What a form for Gate 1 decides about standing. */

import { groupsOf, type Link } from "../families/link.ts";
import { Standings } from "../findings/standings.ts";
import type { FormOf } from "../gates/forms.ts";
import type { StandingRulings } from "../gates/standing.ts";
import type { Session } from "../state/session.ts";
import type { State } from "../state/state.ts";
import { present } from "../../lib/base/assert.ts";
import type { Changes } from "./changes.ts";

interface Context {
  session: Session;
  state: State;
  changes: Changes;
  /** The links as the form leaves them. */
  edges: Link[];
}

const WITHDRAWN = "ruling withdrawn";

const TERM_WORDS = {
  fixed: "ruled to end on",
  extendable: "ruled to end, unless it is renewed, on",
  terminated: "ruled terminated from",
  continuing: "ruled to have no end",
  unknown: "ruled unknown",
};

const unlessNone = <T extends string>(ruling: T | "none"): T | null => ruling === "none" ? null : ruling;

function signaturesOf(
  { signatures = [] }: FormOf<1>,
  { changes }: Context,
  { rulings }: Standings,
): StandingRulings["signatures"] {
  return signatures.flatMap(({ id, ruling: stated }) => {
    const ruling = stated && unlessNone(stated);
    if (!stated || ruling === (rulings.signatures.get(id)?.ruling ?? null)) return [];
    const what = `the signing of ${changes.file(id)}`;
    changes.add(`signature ${id}`, { what, how: ruling ? `ruled ${ruling}` : WITHDRAWN, ids: [id] });
    return [{ id, ruling }];
  });
}

function termsOf({ terms = [] }: FormOf<1>, context: Context, { rulings }: Standings): StandingRulings["terms"] {
  const { session, changes, edges } = context;
  const rootOf = groupsOf(edges);
  const units = Map.groupBy([...session.documents.keys()].sort(), rootOf);
  return terms.flatMap(({ id, ruling: stated, ends: day }) => {
    if (!stated && !day) return [];
    const what = `the term of ${changes.file(id)}`;
    const members = units.get(rootOf(id));
    if (!members) throw changes.invalid(`${id} is not a document of this run`);
    if (!stated) throw changes.invalid(`${what} has a date, so it needs a ruling on how it ends`);
    const ruling = unlessNone(stated);
    const hasEnd = ruling !== null && ruling !== "continuing" && ruling !== "unknown";
    if (hasEnd && !day) throw changes.invalid(`${what} needs the date on which it ends`);
    const [ends, before] = [hasEnd ? day : null, rulings.terms.get(members.join())];
    if (ruling === (before?.ruling ?? null) && ends === (before?.ends ?? null)) return [];
    const how = ruling ? [TERM_WORDS[ruling], ends].filter(Boolean).join(" ") : WITHDRAWN;
    changes.add(`term ${id}`, { what, how, ids: [id] });
    return [{ members, ruling, ends }];
  });
}

function gapsOf(
  { gaps = [] }: FormOf<1>,
  { changes }: Context,
  { rulings, units }: Standings,
): StandingRulings["gaps"] {
  const known = new Map([...units.values()].flatMap((unit) => unit.gaps.map((gap) => [gap.gap_id, gap] as const)));
  return gaps.flatMap(({ gap_id, ruling: stated }) => {
    const ruling = stated && unlessNone(stated);
    if (!stated || ruling === (rulings.gaps.get(gap_id)?.ruling ?? null)) return [];
    const gap = known.get(gap_id);
    if (!gap) throw changes.stale(`${gap_id} is no gap of the run's present families`);
    const what = `an instrument that is missing for ${changes.file(gap.src)}`;
    changes.add(`gap ${gap_id}`, { what, how: ruling ? "ruled not needed" : WITHDRAWN, ids: [gap.src] });
    return [{ gap_id, ruling }];
  });
}

/** The rulings on standing that a form makes or withdraws. With none, it accepts what was read. */
export function standingDecision(form: FormOf<1>, context: Context): StandingRulings {
  const { session, state: { related, gate } } = context;
  const standings = Standings.of(session, { related: present(related, "the map"), gate: present(gate, "Gate 1") });
  return {
    signatures: signaturesOf(form, context, standings),
    terms: termsOf(form, context, standings),
    gaps: gapsOf(form, context, standings),
  };
}
