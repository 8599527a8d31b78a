/** Gathers all that the HTML report says. A catalog that fails its checks gets a report too. */

import { isDamage, isUnfinished } from "../../lib/base/errors.ts";
import { isError, showsDamage } from "../../lib/base/findings.ts";
import { nowUs } from "../../lib/store/clock.ts";
import type { Store } from "../../lib/store/store.ts";
import { withFindings } from "../../lib/verify/verify.ts";
import { type Excerpt, readExcerpt, type Selection } from "../../lib/export/excerpt.ts";
import { type Export, exportOf } from "../../lib/export/export.ts";
import { flawsInHistory, type ProofOptions, type Proved, proveForExport } from "../../lib/export/proved.ts";
import { type Hosting, readContents } from "./contents.ts";
import { barePage, reportPage } from "./page.ts";
import { stoppedVerdict, verdictOf } from "./verification.ts";

/** What to report on, and how much to check. */
export interface ReportOptions extends Selection, ProofOptions {
  /** The report will be served from the top of this very catalog, so it links to the files. Not with `until`. */
  site?: Hosting;
}

/** A report that is ready to be written. */
interface PreparedReport extends Pick<Export, "ok" | "reportsDamage"> {
  /** Null if there is no history, or none that can be trusted. */
  excerpt: Excerpt | null;
  page(): Iterable<string>;
}

/** Verifies a catalog, and reads what its report shows. */
export async function exportReport(store: Store, options: ReportOptions): Promise<Export> {
  const { excerpt, page, ...verdict } = await prepareReport(store, options);
  return { ...exportOf(excerpt, page), ...verdict };
}

async function prepareReport(store: Store, options: ReportOptions): Promise<PreparedReport> {
  const { skipFiles, branch, includeEmbargoed, until } = options;
  const site = until ? undefined : options.site;
  const productId = skipFiles || branch || options.verified ? undefined : options.productId;
  const told = { atUs: await nowUs(store, options), isOpen: !!(includeEmbargoed || site), productId };
  let proved: Proved;
  let { anchor } = options;
  if (typeof anchor === "function" && branch === undefined) {
    anchor = await anchor().catch((error) => {
      if (!isDamage(error)) throw error;
      options.onNotice?.(error.message);
      return undefined;
    });
  }
  const lacksAnchor = !!options.anchor && !anchor;
  try {
    proved = await proveForExport(store, { ...options, anchor }, {
      depth: skipFiles ? "versions" : "files",
      productId,
      onlyReports: true,
    });
  } catch (error) {
    if (!isDamage(error)) throw error;
    const verdict = stoppedVerdict(error, told);
    return { ok: false, reportsDamage: true, excerpt: null, page: () => barePage(verdict) };
  }

  const verified = withFindings(proved.verified, proved.anchored?.findings ?? []);
  const circumstances = { ...told, lacksAnchor, anchor: proved.anchored?.covered };
  // Whoever can change a catalog can also remove its anchor, so that counts as damage, as it does for `verify`.
  const outcome = {
    ok: verified.ok && !lacksAnchor,
    reportsDamage: lacksAnchor || verified.findings.some(showsDamage),
  };
  const { catalogId } = verified.scan;
  const bare = { ...outcome, excerpt: null, page: () => barePage(verdictOf(verified, circumstances), catalogId) };
  if (!verified.head || flawsInHistory(verified).some(isError)) return bare;
  try {
    const excerpt = await readExcerpt(verified, options);
    const contents = await readContents(verified, { excerpt, site, branch, verifier: proved.anchored?.verifier });
    const verdict = verdictOf(verified, { ...circumstances, shown: contents.products });
    return { ...outcome, excerpt, page: () => reportPage(excerpt, { contents, verdict }) };
  } catch (error) {
    if (!verified.ok && (isDamage(error) || isUnfinished(error))) return bare;
    throw error;
  }
}
