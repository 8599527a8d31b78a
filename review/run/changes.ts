/** What a form changes. A change is refused if it would undo a decision that the form's author did not see. */

import { type AnnalsError, refused, usage } from "../../lib/base/errors.ts";
import type { Holds } from "../findings/privilege.ts";
import type { Form } from "../gates/forms.ts";
import { capitalised } from "../pages/html.ts";
import type { Session } from "../state/session.ts";

/** The changes that one form makes to a run. */
export class Changes {
  /** A key for each thing changed, and the change in words, which repeat nothing that a document says. */
  readonly list: { key: string; text: string }[] = [];
  /** A key for each field that is changed, or for the whole of a thing that has no fields. */
  readonly changed: string[] = [];
  /** The path of each document that a change is about. */
  readonly paths: Record<string, string> = {};
  #session: Session;
  #form: Form;
  #rows: Map<string, string>;

  constructor(session: Session, readonly holds: Holds, form: Form) {
    this.#session = session;
    this.#form = form;
    this.#rows = new Map(session.inventory.manifest.documents.toReversed().map(({ id, path }) => [id, path]));
  }

  /** The error for a form that makes no sense. */
  invalid(why: string): AnnalsError {
    return usage(`Cannot confirm Gate ${this.#form.gate}: ${why}`);
  }

  /** The error for a form that the run has moved past. */
  stale(why: string): AnnalsError {
    const { gate, saved } = this.#form;
    const remedy = saved
      ? "reload the page, which keeps your entries, and save again"
      : `start from gates/gate-${gate}.json`;
    return refused(`Cannot confirm Gate ${gate}: ${why}. Nothing was recorded; ${remedy}`);
  }

  /** A file of the room, in words. Throws if `id` is none. */
  file(id: string): string {
    if (!this.#rows.has(id)) throw this.invalid(`${id} is not a document of this run`);
    return this.holds.path(id);
  }

  /**
   * Notes that the thing called `key`, which is about the documents `ids`, is changed: in its `fields`, or else whole.
   * `what` names it for a person.
   */
  add(key: string, change: { what: string; how: string; ids?: string[]; fields?: string[] }): void {
    const { what, how, ids = [], fields } = change;
    const keys = fields?.map((field) => `${key} ${field}`) ?? [key];
    const overlaps = (other: string): boolean => other === key || keys.includes(other);
    const { seen = Infinity, saved } = this.#form;
    if (this.list.some((change) => change.key === key)) throw this.invalid(`${what} is decided twice`);
    const unseen = this.#session.decisions.slice(seen).findLast((decision) =>
      decision.changed?.some(overlaps) && (!saved || decision.saved?.page !== saved.page)
    );
    if (unseen) throw this.stale(`${unseen.by} has since decided otherwise about ${what}`);
    this.changed.push(...keys);
    this.list.push({ key, text: `${capitalised(what)}: ${how}` });
    for (const id of ids) if (this.#rows.has(id)) this.paths[id] = this.#rows.get(id)!;
  }
}
