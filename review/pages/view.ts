/** The one way from a document to a page. It shows nothing that a document of a held unit says. */

import { toBase64 } from "../../lib/base/bytes.ts";
import { compareText, hexOf } from "../base/files.ts";
import type { AnyMetadata } from "../evidence/metadata.ts";
import { oneLine } from "../evidence/vocabulary.ts";
import type { Gap } from "../families/amendments.ts";
import { missingInstruments, type Referral } from "../families/missing.ts";
import type { Related } from "../families/relate.ts";
import { Holds } from "../findings/privilege.ts";
import { Standings } from "../findings/standings.ts";
import { type Unit, unitsOf } from "../findings/units.ts";
import { privilegeRulings } from "../gates/decisions.ts";
import type { MapGate } from "../gates/map.ts";
import type { PageImage } from "../jobs/job.ts";
import { surfaceToQuote } from "../metadata/corpus.ts";
import type { Merged } from "../metadata/merge.ts";
import type { ManifestDocument } from "../scan/manifest.ts";
import type { Session } from "../state/session.ts";
import { checkOf, type Citation } from "../text/receipt.ts";
import { isReadAsImages, type SurfaceFlag } from "../text/surface.ts";
import { type Content, html, type Markup } from "./html.ts";

const CONTEXT_CHARS = 200;
const MONTHS = "January February March April May June July August September October November December".split(" ");

const FLAG_NOTES: Record<SurfaceFlag, string> = {
  "redline": "Redline: deleted text is left out",
  "image-pages": "Some pages are pictures, and were not read",
  "recognised": "Text recognised in a scan: it may be wrong, or lack words",
  "unread-parts": "Something that it shows was not read",
  "comments": "Comments are left out",
  "guessed-encoding": "Letters outside the English alphabet may be wrong: the file does not name its encoding",
  "garbled": "A passage is garbled: it is not in the encoding that the file names",
  "other-language": "A scan in another language, recognised without a model of it: many letters may be wrong",
  "right-to-left": "Hebrew or Arabic in a PDF or a scan: some words may be out of order",
  "binary-blocks": "Embedded files were not read",
};

/** How far a quote was checked, in words. */
export const QUOTE_CHECKS: Record<ReturnType<typeof checkOf>, string> = {
  "script-verified": "found in the text",
  "recognised": "recognised text of a scan; compare it with the page",
  "image-read": "a model's transcription of a scan, which no script can check",
};

/** An ISO date as a lawyer on either side of the Atlantic reads it. */
export function longDate(iso: string): string {
  const [year, month, day] = iso.split("-").map(Number);
  return `${day} ${MONTHS[month! - 1]} ${year}`;
}

/** A contract's date and parties. */
export function particularsOf({ dated, parties = [] }: { dated?: string | null; parties?: string[] }): string {
  return [dated && longDate(dated), parties.join("; ")].filter(Boolean).join(" · ");
}

/** A small label. `kind` chooses its colour. */
export const tag = (text: string, kind = ""): Markup => html`<span class="tag ${kind}">${text}</span>`;

/** Names a document's text in an address, so that a quote's offsets are never laid over another reading of the file. */
export const textMarkOf = (document?: ManifestDocument): string => document?.text_sha256?.slice(0, 8) ?? "";

/** The words on either side of a quote, cut at a space. */
function contextOf(text: string, { start, end }: { start: number; end: number }): [string, string] {
  const before = text.slice(Math.max(0, start - CONTEXT_CHARS), start).toWellFormed();
  const after = text.slice(end, end + CONTEXT_CHARS).toWellFormed();
  return [
    start > CONTEXT_CHARS ? `… ${before.replace(/^\S{0,30}\s/, "")}` : before,
    end + CONTEXT_CHARS < text.length ? `${after.replace(/\s\S{0,30}$/, "")} …` : after,
  ];
}

/** What pages may say about a run's documents. */
export class View {
  readonly merged: Merged;
  readonly holds: Holds;
  readonly units: Unit[];
  /** The ruling on privilege in each file that has one. */
  readonly privilege: ReturnType<typeof privilegeRulings>;
  /** For each instrument that the room lacks, the referrals to it. */
  readonly missing: Referral[][];
  readonly standings: Standings;
  /** For each amendment to ask for, the gaps that it would fill. */
  readonly requests: Gap[][];
  #held: Set<string>;

  constructor(
    readonly session: Session,
    { merged, related, gate }: { merged: Merged; related: Related; gate: MapGate },
  ) {
    this.merged = merged;
    this.holds = new Holds(session);
    this.units = unitsOf(gate.map);
    this.privilege = privilegeRulings(session.decisions);
    this.#held = this.holds.membersOf(this.units);
    this.standings = Standings.of(session, { related, gate });
    this.requests = this.standings.requests((id) => this.isHeld(id));
    this.missing = missingInstruments(related.referrals, { links: gate.edges, held: this.#held });
  }

  /** Whether a document is in a unit that is held or withheld, or was held when it left the room. */
  isHeld(id: string): boolean {
    return this.#held.has(id) || (!this.session.documents.has(id) && this.holds.keepsBack(id));
  }

  /** Whether any document is held or withheld. */
  get hasHolds(): boolean {
    return this.#held.size > 0;
  }

  /** A document's canonical record, if it has one that may be shown. */
  record(id: string): AnyMetadata | undefined {
    const record = this.isHeld(id) ? undefined : this.merged.records.get(id);
    // A model may copy a name with the line break that it has on the page.
    return record && { ...record, title: record.title && oneLine(record.title), parties: record.parties.map(oneLine) };
  }

  /** A document's path in the room. */
  path(id: string): string {
    return this.holds.path(id);
  }

  /** A document's title, or else its file's name. */
  name(id: string): string {
    return this.record(id)?.title ?? /[^/]*(?:\/\(file \d+\))*$/.exec(this.path(id))![0];
  }

  /** A document's date and parties. */
  particulars(id: string): string {
    return particularsOf(this.record(id) ?? {});
  }

  /** A model's words, with the name of each document that it calls by its id. */
  prose(text: string | null | undefined): string | null {
    return text?.replace(/sha256:[0-9a-f]{64}/g, (id) => this.session.documents.has(id) ? this.name(id) : id) ?? null;
  }

  /** Every path that a document has, and what a person should know about its text. */
  files(id: string, label?: Content): Markup {
    const document = this.session.documents.get(id);
    const flags = document && !isReadAsImages(document) ? document.flags : [];
    const notes = flags.map((flag) =>
      html`
        ${tag(FLAG_NOTES[flag], "unresolved")}
      `
    );
    return html`<p class="file">${this.holds.paths(id).join(" = ")}${label && [" ", label]}${notes}</p>`;
  }

  /** `ids` by date, and then by path. */
  inOrder(ids: string[]): string[] {
    const keyOf = (id: string): string => `${this.record(id)?.dated ?? "9999-99-99"} ${this.path(id)}`;
    return ids.toSorted((a, b) => compareText(keyOf(a), keyOf(b)));
  }

  /** A unit's documents, with its main contract first. */
  members(unit: Unit): string[] {
    const members = this.inOrder(unit.members);
    const rankOf = (id: string): number => this.standings.headedBy(id) ? -1 : this.standings.member(id)?.rank ?? 0;
    return members.sort((a, b) => rankOf(a) - rankOf(b));
  }

  /** A quote among the words around it, with where it is and how it was checked. */
  async quote(id: string, citation: Citation & { clause?: string | null } | null): Promise<Content> {
    if (!citation?.quote || this.isHeld(id)) return null;
    const { quote, start, end, page, clause } = citation;
    const isText = start !== null && end !== null;
    const around = async (range: { start: number; end: number }): Promise<[string, string]> =>
      contextOf((await surfaceToQuote(this.session, id))!.text, range);
    const [before, after] = isText
      ? await this.session.memory.recall("contexts", `${id} ${start} ${end}`, () => around({ start, end }))
      : [];
    const how = QUOTE_CHECKS[checkOf(citation)];
    const where = [this.path(id), clause && `§ ${clause}`, page && `page ${page}`, how].filter(Boolean).join(" · ");
    const words = html`<blockquote>${before}<mark>${quote}</mark>${after}</blockquote>`;
    const place = isText ? `start=${start}&end=${end}` : `page=${page ?? 1}`;
    return html`<figure>${words}<figcaption data-source="${this.#address(id, place)}">${where}</figcaption></figure>`;
  }

  /** The place of a link to a document's first page, which only `review open` fills. */
  opener(id: string): Content {
    const canShow = !this.isHeld(id) && ["native", "scanned"].includes(this.session.documents.get(id)!.readability);
    return canShow && html`<span data-document="${this.#address(id, "page=1")}"></span>`;
  }

  #address(id: string, place: string): string {
    return `id=${hexOf(id)}&text=${textMarkOf(this.session.documents.get(id))}&${place}`;
  }

  /** The pages of a scan. */
  images(images: PageImage[]): Markup {
    const shown = images.filter(({ document_id }) => !this.isHeld(document_id)).map(({ page, media_type, bytes }) =>
      html`<img alt="Page ${page}" src="data:${media_type};base64,${toBase64(bytes)}">`
    );
    return html`<div class="images" tabindex="0">${shown}</div>`;
  }
}

/** Maps `items` one after another, so that only one document's text is in memory at a time. */
export async function inTurn<T>(items: T[], show: (item: T, index: number) => Promise<Content>): Promise<Content[]> {
  const shown: Content[] = [];
  for (const [index, item] of items.entries()) shown.push(await show(item, index));
  return shown;
}
