/** What was not found or not read, as Gate 1 and the report both show it. */

import { oneLine } from "../evidence/vocabulary.ts";
import type { Referral } from "../families/missing.ts";
import { type Content, html, list, section, table } from "./html.ts";
import { inTurn, longDate, type View } from "./view.ts";

async function referralCard(view: View, { src, reference, candidates, match }: Referral): Promise<Content> {
  const alike = match === null && candidates.length > 0 &&
    ` · Alike, but not matched: ${candidates.map((one) => view.path(one)).join("; ")}`;
  const quote = await view.quote(src, reference?.receipt ?? null);
  return html`<div class="referral"><p class="small">Needed by ${
    [view.name(src), view.particulars(src)].filter(Boolean).join(" · ")
  }${alike}</p>${quote ?? view.files(src)}</div>`;
}

/** Instruments that documents refer to and that the room lacks. Each is given as its referrals. */
export async function absentSection(view: View, instruments: Referral[][]): Promise<Content> {
  const items = await inTurn(instruments, async (referrals) => {
    const { reference } = referrals[0]!;
    const date = reference?.dated ? `, dated ${longDate(reference.dated)}` : "";
    const name = reference ? oneLine(reference.title) + date : "An instrument that is not named";
    return html`<div class="card missing"><h4>${name}</h4>${await inTurn(
      referrals,
      (one) => referralCard(view, one),
    )}</div>`;
  });
  return section("Referred to, but not found", { lead: "Consider asking for these.", items: list(items) });
}

/** The documents that could not be catalogued, each with the reason. */
export function parkedSection(view: View): Content {
  const parked = view.merged.results.filter(({ state }) => state === "parked");
  const rows = parked.map(({ id, reason }) => [view.files(id), reason]);
  const lead = "These could not be catalogued, so no link was looked for unless a person gave their details.";
  return section("Parked files", { lead, items: table(["File", "Why"], rows) });
}
