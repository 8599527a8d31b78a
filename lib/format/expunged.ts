/** What has been destroyed on purpose. Every root lists all of it, in `extensions.annals.expunged`. */

import { foldersAbove } from "../base/content.ts";
import { fieldsOf, objectText, pretty } from "./json.ts";
import type { EditionId } from "./manifest.ts";
import type { RecordBody } from "./record.ts";
import type { Root } from "./root.ts";
import { is } from "./shape.ts";

const [SECTION, KEY] = ["annals", "expunged"];

/** One use of `expunge`. */
export interface Expunction extends EditionId {
  /** Files or folders, as readers name them. Null is every file of the edition. */
  paths: string[] | null;
  at: string;
  actor: string;
  reason: string;
}

const isExpunction = is.object<Expunction>({
  product_id: is.text,
  edition_id: is.text,
  paths: is.orNull(is.listOf(is.text)),
  at: is.instant,
  actor: is.text,
  reason: is.text,
});

/** The expunctions in the text of a root's `extensions`, oldest first. */
export function expunctionsIn(extensions: string | undefined): Expunction[] {
  const listed = extensions?.includes(`"${KEY}"`) && JSON.parse(extensions)?.[SECTION]?.[KEY];
  return Array.isArray(listed) ? listed.filter(isExpunction) : [];
}

/** The expunctions up to a version. */
export function expunctionsOf(root: Root): Expunction[] {
  return expunctionsIn(root.frame.fields.get("extensions"));
}

/** The expunctions up to a record's version, if it changed `extensions`. Otherwise none. */
export function expunctionsInRecord({ rebuild }: RecordBody): Expunction[] {
  return expunctionsIn(rebuild.root?.fields?.find(([name]) => name === "extensions")?.[1]);
}

/** Those of `expunctions` that concern one edition. */
export function ofEdition(expunctions: Expunction[], { product_id, edition_id }: EditionId): Expunction[] {
  return expunctions.filter((one) => one.edition_id === edition_id && one.product_id === product_id);
}

/** The text of `extensions` with just these expunctions, and all else as it was. */
export function withExpunctions(extensions: string | undefined, expunctions: Expunction[]): string | undefined {
  if (JSON.stringify(expunctionsIn(extensions)) === JSON.stringify(expunctions)) return extensions;
  const fieldsIn = (text = ""): Map<string, string> => fieldsOf(text.startsWith("{") ? text : "{}");
  const sections = fieldsIn(extensions);
  const own = fieldsIn(sections.get(SECTION));
  if (expunctions.length > 0) own.set(KEY, JSON.stringify(expunctions));
  else own.delete(KEY);
  if (own.size > 0) sections.set(SECTION, objectText(own));
  else sections.delete(SECTION);
  return pretty(objectText(sections), 1);
}

/** Gives, for the name of a file, the first of its edition's expunctions that covers it. */
export function coverOf(expunctions: Expunction[]): (name: string) => Expunction | undefined {
  const covers = expunctions.map((one) => ({ one, paths: one.paths && new Set(one.paths) }));
  return (name) =>
    covers.find(({ paths }) => !paths || paths.has(name) || foldersAbove(name).some((one) => paths.has(one)))?.one;
}

/** Whether one of an edition's expunctions covers all of it. Even its manifest may then be lost. */
export const isWhollyExpunged = (expunctions: Expunction[] = []): boolean => expunctions.some(({ paths }) => !paths);

/** An edition, with those of `expunctions` that concern it, if any do. */
export function withExpunged<T extends EditionId>(
  edition: T,
  expunctions: Expunction[],
): T & { expunged?: Expunction[] } {
  const expunged = ofEdition(expunctions, edition);
  return expunged.length > 0 ? { ...edition, expunged } : edition;
}

/** "expunged by NAME at TIME: REASON". */
export const expungedText = ({ actor, at, reason }: Expunction): string => `expunged by ${actor} at ${at}: ${reason}`;
