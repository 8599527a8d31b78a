/** The documents of a unit, as makers and checkers are given them and as their quotes are checked. */

import type { Matter } from "../gates/decisions.ts";
import type { PageImage } from "../jobs/job.ts";
import type { Problems } from "../jobs/problems.ts";
import { surfaceToQuote } from "../metadata/corpus.ts";
import { loadImages } from "../metadata/pages.ts";
import { normalise } from "../text/normalise.ts";
import type { Citation } from "../text/receipt.ts";
import { clauseAt } from "./clause.ts";
import type { PlannedUnit } from "./units.ts";

/** A word or two can be found in any contract, and so proves nothing. */
const MIN_QUOTE_CHARS = 12;

/** A quote, and the document that it is from. */
export interface Passage extends Citation {
  document_id: string;
  /** The number of the clause in which it begins, if the text makes that plain. */
  clause: string | null;
}

/** What every maker and checker is told about the documents that it is given. */
export const ABOUT_DOCUMENTS = `The documents are one unit: a contract with its amendments, orders, schedules and \
guaranties, or one document alone. A document with read_mode "image" is given as page images. One with read_mode \
"unreadable" exists but cannot be shown. One with a "part" is too long for one job: other jobs read the rest of it.

family, if given, is the unit as a lawyer confirmed it: each document's kind, signing and links, the earliest \
first. Rely on it. The position in force is the contract as each later amendment and side letter leaves it, and a \
restated contract replaces the one that it supersedes. A draft changes nothing, nor does a document marked \
after_review_date; answer from one only if the unit has nothing else. If the contract has expired or was terminated, \
give its terms as they last stood, and say whether the term outlasts it. missing lists instruments that the room \
lacks: answer from what you have, and do not guess at them.

purpose says why the review is done. If client is given, the lawyer acts for that party: where an issue's rules speak \
of one side or the other, take the client's side, and say whom a term binds or helps. Your words go to the lawyer, so \
call a document by its title, never by its id.`;

/** One part of one unit. */
export class Material {
  #matter: Matter;
  #unit: PlannedUnit;
  #part: number;

  constructor(matter: Matter, { unit, part }: { unit: PlannedUnit; part: number }) {
    this.#matter = matter;
    this.#unit = unit;
    this.#part = part;
  }

  /** All that an answer about this material depends on. */
  get binding(): unknown {
    const { members, readable, parts, family, as_before } = this.#unit;
    const texts = members.map((id) => [id, readable.includes(id), this.#matter.documents.get(id)!.text_sha256]);
    return [texts, parts[this.#part], ...family && !as_before ? [family] : []];
  }

  /** The documents that a job is given: the unit's members, without the versions that are set aside. */
  get drawsOn(): string[] {
    const { family, members } = this.#unit;
    return family?.documents.map(({ document_id }) => document_id) ?? members;
  }

  /** The family and its documents, for a job's input. */
  async input(): Promise<Record<string, unknown>> {
    const { family } = this.#unit;
    return { ...family && { family }, documents: await this.#documents() };
  }

  #documents(): Promise<Record<string, unknown>[]> {
    const { readable, parts } = this.#unit;
    const slice = parts[this.#part];
    return Promise.all(this.drawsOn.map(async (document_id) => {
      if (!readable.includes(document_id)) return { document_id, read_mode: "unreadable" };
      const text = (await surfaceToQuote(this.#matter, document_id))?.text;
      if (text === undefined) return { document_id, read_mode: "image" };
      if (slice?.document_id !== document_id) return { document_id, read_mode: "text", text };
      const part = `${this.#part + 1} of ${parts.length}`;
      return { document_id, read_mode: "text", part, text: text.slice(slice.start, slice.end).toWellFormed() };
    }));
  }

  /** The pages of the unit's scans. */
  async images(): Promise<PageImage[]> {
    const scans = this.#unit.readable.filter((id) => this.#matter.pages.has(id));
    return (await Promise.all(scans.map((id) => loadImages(this.#matter.run, id)))).flat();
  }

  /** The passage that an answer's `field` quotes. It must be in the member of this unit that the answer names. */
  async passage(
    { document_id, quote }: { document_id: string | null; quote: string | null },
    { field, problems }: { field: string; problems: Problems },
  ): Promise<Passage | null> {
    if (document_id === null || !this.#unit.readable.includes(document_id)) {
      problems.add("identity", `${field}: document_id must be that of a document given in this job`);
      return null;
    }
    if (quote === null || normalise(quote).length < MIN_QUOTE_CHARS) {
      problems.add("quote-unsupported", `${field}: it needs a quote of at least ${MIN_QUOTE_CHARS} characters`);
      return null;
    }
    const surface = await surfaceToQuote(this.#matter, document_id);
    const citation = problems.cite(field, { surface, quote });
    return citation && { document_id, ...citation, clause: surface && clauseAt(surface.text, citation.start!) };
  }
}
