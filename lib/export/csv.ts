/** A story as CSV: a row for each change of state. */

import { csvRow } from "../base/escape.ts";
import type { Excerpt } from "./excerpt.ts";

const COLUMNS = [
  ...["restore_epoch", "seq", "effective_at", "kind", "actor", "reason", "lost"],
  ...["product_id", "edition_id", "from", "to", "from_seq", "schema_version", "manifest_sha256"],
];
const LAST_COLUMNS = ["reason_withheld", "label", "description"];
const CLAIM_COLUMNS = ["claimed_from", "claimed_until"];

/** The rows, oldest first. They start with a byte order mark, without which Excel does not read UTF-8. */
export function* csv({ steps, selection, claims }: Excerpt): Generator<string> {
  const hasClaims = claims.size > 0;
  const embargoed = selection.includeEmbargoed ? ["release_at"] : [];
  yield "\ufeff" + csvRow([...COLUMNS, ...embargoed, ...LAST_COLUMNS, ...hasClaims ? CLAIM_COLUMNS : []]);
  for (const { restore_epoch, seq, at, kind, actor, reason, isReasonWithheld, lost, moves } of steps) {
    const version = csvRow([restore_epoch, seq, at, kind, actor, reason, lost]).trimEnd();
    for (const { edition, from, to } of moves) {
      const cells: (string | number | boolean | null)[] = [
        edition.productId,
        edition.id,
        from?.state ?? null,
        to?.state ?? null,
        from?.entered.seq ?? null,
        edition.schemaVersion,
        edition.manifestSha256,
      ];
      if (selection.includeEmbargoed) cells.push(to?.releaseAt ?? null);
      cells.push(isReasonWithheld, edition.label, edition.description);
      if (hasClaims) cells.push(claims.get(edition)?.from ?? null, claims.get(edition)?.until ?? null);
      yield `${version},${csvRow(cells)}`;
    }
  }
}
