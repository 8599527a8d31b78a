/** What an edition's label may be. */

import { refused, usage } from "../base/errors.ts";
import { foldedName } from "../base/names.ts";
import { shortId } from "../format/edition_id.ts";
import { labelOf } from "../format/leaf.ts";
import type { KnownEdition } from "../read/editions.ts";

const MAX_LABEL_CHARS = 100;

const RULES: [RegExp, string][] = [
  [/^$/, "it is empty"],
  [new RegExp(`^.{${MAX_LABEL_CHARS + 1}}`, "su"), `it has more than ${MAX_LABEL_CHARS} characters`],
  [/@/, "PRODUCT@LABEL must have one meaning, so a label has no @"],
  [/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\u200b\u2060\ufeff]/u, "it has a character that cannot be seen"],
  [/^\s|\s$/, "it starts or ends with a space"],
  [/^-/, "it starts with a dash, as a flag does"],
  [/^live$/i, '"live" always means the live edition'],
  [/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i, "it has the form of an edition's id"],
];

const whyNoLabel = (label: string): string | undefined =>
  RULES.find(([pattern]) => pattern.test(label.normalize("NFKC")))?.[1];

/** Throws unless `label` can name an edition in `PRODUCT@LABEL`. */
export function checkLabel(label: string): void {
  const why = whyNoLabel(label);
  if (why) throw usage(`Cannot use the label ${JSON.stringify(label)}: ${why}`);
}

/** Throws if one of a product's editions has `label`, whatever its case or Unicode form, as its label or id. */
export function checkLabelFree(label: string, editions: Pick<KnownEdition, "product_id" | "entry">[]): void {
  const isSame = (name: string | null): boolean => name !== null && foldedName(name) === foldedName(label);
  const holder = editions.find(({ entry }) => entry && (isSame(labelOf(entry)) || isSame(entry.edition_id)));
  if (!holder?.entry) return;
  throw refused(
    `Cannot use the label ${JSON.stringify(label)}: it names the edition ${shortId(holder.entry.edition_id)} of ` +
      `${JSON.stringify(holder.product_id)} for good. Choose another.`,
  );
}

/** Gives a function that takes a label for a new edition of a product, and says whether it could be had. */
export function labelTaker(editions: Pick<KnownEdition, "entry">[]): (label: string) => boolean {
  const taken = new Set(editions.flatMap(({ entry }) => foldedName(labelOf(entry) ?? "")));
  return (label) => {
    const isFree = !whyNoLabel(label) && !taken.has(foldedName(label));
    taken.add(foldedName(label));
    return isFree;
  };
}
