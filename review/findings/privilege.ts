/** Privilege holds. A hold is a file that names a document; it outlives plans, and only a person's ruling lifts it. */

import { withdrawOutputs } from "../base/artifacts.ts";
import { hexOf, type RunFiles } from "../base/files.ts";
import { type Matter, pathsNamed, privilegeRulings } from "../gates/decisions.ts";
import { containersOf, holderOf } from "../scan/containers.ts";
import type { ManifestDocument } from "../scan/manifest.ts";
import { leadsOf, type SharedWords, sharedWords } from "./shared_words.ts";
import type { Unit } from "./units.ts";

/** `held` awaits a person. `withheld` was ruled privileged. */
export type Hold = "held" | "withheld";

/** Why a file is held. `of` is the held files whose words it has, or that it lies inside. */
export type Cause = { kind: "legend" | "flag" | "replacement" | "ruling" } | { kind: "words" | "inside"; of: string[] };

/** What is held, after looking for the words of each file that is newly held. */
export async function followHolds(matter: Matter): Promise<Holds> {
  await matter.screen.search(new Holds(matter).sources);
  return new Holds(matter);
}

/** Removes whatever could show the words of what is held in `matter`, which is a run as it is about to be. */
export async function withdrawHeld(matter: Matter): Promise<void> {
  await withdrawOutputs(matter.run, { held: (await followHolds(matter)).all() });
}

/** Marks documents as privilege candidates. Whatever could show their words is removed first. */
export async function addHolds(matter: Matter, ids: string[]): Promise<void> {
  const added = ids.filter((id) => !matter.holds.has(id));
  if (added.length === 0) return;
  // No further job is to go out while the outputs are being removed.
  for (const id of added) matter.holds.add(id);
  await withdrawHeld(matter);
  await storeHolds(matter, added);
}

/** The files for which a run has a hold. */
export async function loadHolds(run: RunFiles): Promise<string[]> {
  return (await run.list("holds")).filter((name) => name.endsWith(".json")).map((name) =>
    `sha256:${name.slice(0, -".json".length)}`
  );
}

/** Writes a hold for each of `ids` that has none, so that it outlasts the file. */
export async function storeHolds({ run }: Matter, ids: string[]): Promise<void> {
  const stored = new Set(await loadHolds(run));
  for (const document_id of ids) {
    if (!stored.has(document_id)) await run.writeJson(`holds/${hexOf(document_id)}.json`, { document_id });
  }
}

/** The paths at which a person ruled a file privileged. */
function privilegedPaths({ decisions }: Pick<Matter, "decisions">): Set<string> {
  const paths = pathsNamed(decisions);
  const ruled = [...privilegeRulings(decisions).values()].filter(({ ruling }) => ruling === "privileged");
  return new Set(ruled.flatMap(({ document_id }) => paths.get(document_id) ?? []));
}

/** The files that stand where one was ruled privileged, with other bytes. Saving a file again must not release it. */
export function replacedPrivileged(matter: Pick<Matter, "decisions" | "inventory">): string[] {
  const [paths, rulings] = [privilegedPaths(matter), privilegeRulings(matter.decisions)];
  return matter.inventory.manifest.documents.filter(({ id, path }) => paths.has(path) && !rulings.has(id))
    .map(({ id }) => id);
}

const strongest = (holds: (Hold | undefined)[]): Hold | undefined =>
  holds.includes("withheld") ? "withheld" : holds.find(Boolean);

/**
 * What is held, as a matter stands at one moment. What lies inside a held file is held with it, in every copy, and so
 * is a file that has its words.
 */
export class Holds {
  /** The files that are held for another cause than shared words. Only their words are followed. */
  readonly sources: string[];
  #matter: Matter;
  #shared: Map<string, SharedWords>;
  #leads: Map<string, string> | undefined;
  #own = new Map<string, Hold>();
  #released = new Set<string>();
  #containers: Map<string, string[]>;
  #rows: Map<string, ManifestDocument>;
  #rowsById: Map<string, ManifestDocument[]>;
  /** The place of each file among those of its container, by its path. */
  #places = new Map<string, number>();
  #firstPaths = new Map<string, string>();
  #named: Map<string, string>;
  #privilegedPaths: Set<string>;

  constructor(matter: Matter) {
    const { documents } = matter.inventory.manifest;
    const [{ former }, rulings] = [matter.screen, privilegeRulings(matter.decisions)];
    this.#matter = matter;
    for (const id of matter.holds) this.#own.set(id, "held");
    for (const [id, { ruling }] of rulings) {
      if (ruling === "privileged") this.#own.set(id, "withheld");
      else this.#own.delete(id);
      if (ruling === "released") this.#released.add(id);
    }
    this.#containers = containersOf(documents);
    for (const [outer, { inside }] of former) {
      for (const id of inside) this.#containers.set(id, [...this.containersOf(id), outer]);
    }
    this.#rows = new Map(documents.map((row) => [row.path, row]));
    this.#rowsById = Map.groupBy(documents, ({ id }) => id);
    for (const inner of Map.groupBy(documents, (row) => holderOf(row, this.#rows)).values()) {
      inner.forEach(({ path }, index) => this.#places.set(path, index + 1));
    }
    this.#named = new Map([
      ...[...former].map(([id, { path }]) => [id, path] as const),
      ...pathsNamed(matter.decisions),
    ]);
    this.#privilegedPaths = privilegedPaths(matter);

    this.sources = [...this.#rowsById.keys(), ...former.keys()].filter((id) => this.on(id));
    const isFree = (id: string): boolean => rulings.has(id) && !this.on(id);
    const shared = sharedWords(matter.screen, { sources: this.sources, isFree });
    this.#shared = new Map([...shared].filter(([id]) => !rulings.has(id) && !this.on(id)));
    for (const id of this.#shared.keys()) this.#own.set(id, "held");
  }

  /** The files that a document, or a copy of it, lies inside. */
  containersOf(id: string): string[] {
    return this.#containers.get(id) ?? [];
  }

  /** The held files that a document lies inside. */
  heldAround(id: string): string[] {
    return this.containersOf(id).filter((outer) => this.#own.has(outer));
  }

  /** Every file that is held or withheld, with those that have left the room. */
  all(): string[] {
    return [...new Set([...this.#rowsById.keys(), ...this.#named.keys()])].filter((id) =>
      this.#rowsById.has(id) ? this.on(id) : this.keepsBack(id)
    );
  }

  /** The files of the room on which a person must rule. */
  unruled(): string[] {
    return [...this.#rowsById.keys()].filter((id) => this.toRuleOn(id) === id);
  }

  /**
   * The file whose ruling a held file awaits: itself, or one that has the same words. There is none for a file that
   * only waits for the one around it, or that is withheld with that.
   */
  toRuleOn(id: string): string | undefined {
    if (this.on(id) !== "held" || !this.#rowsById.has(id)) return undefined;
    if (!this.#own.has(id) && this.heldAround(id).some((outer) => this.#rowsById.has(outer))) return undefined;
    this.#leads ??= leadsOf(new Map([...this.#shared].filter(([one]) => this.#rowsById.has(one))));
    return this.#leads.get(id) ?? id;
  }

  /** The other files that a ruling of not privileged on `lead` would free, where they are too many to list. */
  waitingFor(lead: string): string[] {
    return [...this.#shared.keys()].filter((id) => id !== lead && this.toRuleOn(id) === lead);
  }

  /** Why a file is or was held. Undefined if it never was. */
  causeOf(id: string): Cause | undefined {
    const { screen, holds } = this.#matter;
    if (screen.legends.includes(id)) return { kind: "legend" };
    if (holds.has(id)) {
      const isReplacement = this.#rowsById.get(id)?.some(({ path }) => this.#privilegedPaths.has(path));
      return { kind: isReplacement && this.#own.get(id) === "held" ? "replacement" : "flag" };
    }
    if (this.#shared.has(id)) return { kind: "words", of: [...this.#shared.get(id)!.keys()] };
    if (this.#own.has(id)) return { kind: "ruling" };
    return this.on(id) && { kind: "inside", of: this.heldAround(id) };
  }

  /** {@link causeOf}, as sentences that repeat nothing that a document says. */
  why(id: string): string {
    const cause = this.causeOf(id);
    if (!cause) return "";
    const files = "of" in cause ? cause.of.map((one) => this.path(one)) : [];
    const named = files.length > 2 ? `${files[0]} and ${files.length - 1} other held files` : files.join(" and ");
    const waiting = this.waitingFor(id).length;
    const others = waiting > 0 ? ` If it is not privileged, that frees ${waiting} more files with the same words.` : "";
    return {
      legend: "It bears a privilege legend.",
      flag: "A model or a person flagged it.",
      replacement: "It has replaced a file that was ruled privileged.",
      ruling: "A person ruled it privileged.",
      words: `It shares a passage with ${named}.${others}`,
      inside: `It came in ${named}.`,
    }[cause.kind];
  }

  /** The hold on a document. */
  on(id: string): Hold | undefined {
    if (this.#released.has(id)) return undefined;
    return strongest([id, ...this.containersOf(id)].map((one) => this.#own.get(one)));
  }

  /** Whether a file that has left the room is held, lay inside one that is, or was replaced by one that is. */
  keepsBack(id: string): boolean {
    const path = this.#named.get(id);
    if (this.on(id) !== undefined) return true;
    return path !== undefined &&
      (this.shownPath(path) !== path || this.on(this.#rows.get(path)?.id ?? "") !== undefined);
  }

  /** The hold on a unit. One held member holds all of it. */
  onUnit({ members }: Pick<Unit, "members">): Hold | undefined {
    return strongest(members.map((id) => this.on(id)));
  }

  /** The members of the held ones among `units`. */
  membersOf(units: Unit[]): Set<string> {
    return new Set(units.filter((unit) => this.onUnit(unit)).flatMap(({ members }) => members));
  }

  /**
   * Every path of a document, as it may be shown. The names inside a held file are its words, so they are left out.
   * So is that a free file came in a held one, if it has a place of its own. A loose copy comes first.
   */
  paths(id: string): string[] {
    const rows = this.#rowsById.get(id)?.toSorted((a, b) => Number(!!a.attached_to) - Number(!!b.attached_to));
    if (!rows) return [this.shownPath(this.#named.get(id))];
    const open = rows.filter(({ path }) => this.shownPath(path) === path);
    const shown = open.length > 0 && !this.on(id) ? open : new Set([...open, ...rows]);
    return [...shown].map((row) => this.#shown(row));
  }

  /** The first of {@link paths}. */
  path(id: string): string {
    const path = this.#firstPaths.get(id) ?? this.paths(id)[0]!;
    this.#firstPaths.set(id, path);
    return path;
  }

  /** Any path, as it may be shown. It need not be in the room any more. */
  shownPath(path = "A file that has left the room"): string {
    for (let end = path.indexOf("/"); end > 0; end = path.indexOf("/", end + 1)) {
      const outer = path.slice(0, end);
      if (this.#privilegedPaths.has(outer) || this.on(this.#rows.get(outer)?.id ?? "")) return `${outer}/…`;
    }
    return path;
  }

  #shown(row: ManifestDocument): string {
    const holder = holderOf(row, this.#rows);
    if (!holder) return row.path;
    const name = this.on(holder.id) ? `/(file ${this.#places.get(row.path)})` : row.path.slice(holder.path.length);
    return this.#shown(holder) + name;
  }
}
