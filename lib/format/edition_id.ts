/** The forms of an edition's id and name. It imports nothing, so that a page's script can use it. */

/** Whether `text` is a whole UUID, as editions' ids are. */
export const isUuid = (text: string): boolean => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text);

/** The end of an id, since a version 7 UUID starts with its time. An id of another kind is given whole. */
export const shortId = (editionId: string): string => isUuid(editionId) ? editionId.slice(-8) : editionId;

/** An edition, as people know it. */
interface Labelled {
  edition_id: string;
  label?: string | null;
}

/** "2026-03 (2a7c8e15)", or the short id alone. */
export const editionName = ({ edition_id, label }: Labelled): string =>
  typeof label === "string" ? `${label} (${shortId(edition_id)})` : shortId(edition_id);

/** "cpi@2026-03": a reference that can be typed back. */
export const referenceTo = ({ product_id, edition_id, label }: Labelled & { product_id: string }): string =>
  `${product_id}@${label ?? shortId(edition_id)}`;
