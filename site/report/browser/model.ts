/** Turns the report's rows into objects that know each other. */

/// <reference lib="dom" />

import type { DatingRow, EditionExtras, Expunged, FileList, Reason, ReportData, TakenBack } from "./rows.ts";

/** A version, or with `plan` an expiry. */
export interface Event {
  name: string;
  ms: number;
  kind: string;
  actor: string | null;
  reason: Reason;
  marks: string[];
  plan?: number;
  roots?: number;
  moves: Move[];
}
export type Move = { edition: Edition; from: string | null; to: string | null };
export type Stay = { state: string; entered: number; left: number | null; more?: string | DatingRow[] };
export interface Edition {
  id: string;
  label: string | null;
  description: string | null;
  released: string | null;
  claimed?: EditionExtras["claimed"];
  files?: FileList;
  unlisted?: string[];
  expunged?: Expunged[];
  takenBack?: TakenBack;
  product: Product;
  stays: Stay[];
  /** When the report ends. Null if it has been taken out. */
  state: string | null;
}
/** `entry` is its part of the page, which has its live edition. */
export type Product = { id: string; editions: Edition[]; entry: HTMLDetailsElement };

export const DAY_MS = 86400000;
export const dayOf = (ms: number): string => new Date(ms).toISOString().slice(0, 10);
export const data: ReportData = JSON.parse(document.getElementById("rows")!.textContent!);
export const versions = data.versions.map(([name, ms, kind, actor, reason, marks]): Event => (
  { name, ms, kind, actor, reason, marks, moves: [] }
));
export const expiries = data.expiries.map(([plan, ms, actor, reason, roots]): Event => (
  { name: "", ms, kind: "expiry", actor, reason, marks: [], plan, roots, moves: [] }
));
export const events = [...versions, ...expiries].sort((a, b) => a.ms - b.ms).reverse();

const entries = document.querySelectorAll<HTMLDetailsElement>("#data .entry");

export const products = data.products.map(([id, editions], n) => {
  const product: Product = { id, editions: [], entry: entries[n]! };
  product.editions = editions.map(([id, rows, { label = null, description = null, released = null, ...more } = {}]) => {
    const stays = rows.map(([state, entered, left, more]) => ({ state, entered, left, more }));
    const [origin, last] = [versions[stays[0]!.entered], stays.at(-1)!];
    description ??= origin?.kind === "seal" && stays[0]!.state !== "superseded" && origin.reason || null;
    const release = versions[stays.find(({ state }) => state === "live")?.entered ?? -1];
    released ??= release ? dayOf(release.ms) : null;
    const edition = {
      id,
      label,
      description,
      released,
      ...more,
      product,
      stays,
      state: last.left === null ? last.state : null,
    };
    stays.forEach(({ state, entered, left }, i) => {
      const from = stays[i - 1]?.left === entered ? stays[i - 1]!.state : null;
      versions[entered]?.moves.push({ edition, from, to: state });
      if (left !== null && stays[i + 1]?.entered !== left) {
        versions[left]!.moves.push({ edition, from: state, to: null });
      }
    });
    return edition;
  });
  return product;
});

/** Since when an edition had been live, as its entry said in the version at `place`. */
export function liveSinceMs({ entered, more }: Stay, place: number): number {
  return Array.isArray(more) ? (more.findLast(([from]) => from <= place) ?? more[0]!)[1] : versions[entered]!.ms;
}

export const startMs = events.at(-1)?.ms ?? data.range.startMs;
export const lastMs = events[0]?.ms ?? startMs;
export const endMs = lastMs + Math.max(1000, (lastMs - startMs) * 0.04);
export const percent = (ms: number): number => Math.min(100, Math.max(0, (ms - startMs) / (endMs - startMs) * 100));
export const timeOf = (ms: number): string => new Date(ms).toISOString().slice(0, 19).replace("T", " ");
