/** The part of the report that says what was verified, and what was not. */

import type { AnchorCheck } from "../../lib/anchor/check.ts";
import { counted, sizeText } from "../../lib/base/counted.ts";
import { escapeHtml } from "../../lib/base/escape.ts";
import { type Finding, isError, showsDamage } from "../../lib/base/findings.ts";
import { isLink } from "../../lib/chain/link.ts";
import { byChainOrder, shortName } from "../../lib/format/paths.ts";
import { formatInstant } from "../../lib/format/time.ts";
import type { Verified } from "../../lib/verify/inspect.ts";
import { refOf } from "./browser/edition.ts";
import type { Contents } from "./contents.ts";

const MAX_FINDINGS_LISTED = 100;

/** What a finding is about, by how its code starts. */
const SUBJECTS: [RegExp, string][] = [
  [/^(record|chain|tail|segment|branch)-/, "the chain of records"],
  [/^(root|leaf)-/, "the stored versions"],
  [/^(catalog|current)-/, "the catalog's settings and its pointer to the newest version"],
  [/^plan-/, "the log of expiries"],
  [/^(manifest|file|edition|pack)-/, "the editions' files"],
  [/^(anchor|pin|expected)-/, "the anchor"],
];

/** A verification, in words. */
export interface Verdict {
  tone: "good" | "warn" | "bad";
  title: string;
  /** The whole section. */
  html: string;
  atUs: number;
  /** The ids of the products that it names as damaged. */
  damaged: string[];
}

/** What a verification does not itself say. */
export interface Circumstances {
  atUs: number;
  /** Whether the reader may know of every edition. Otherwise nothing may name one, or count its files. */
  isOpen: boolean;
  /** The one product whose files were checked. */
  productId?: string;
  anchor?: AnchorCheck["covered"];
  /** A key was given, and no anchor could be read. */
  lacksAnchor?: boolean;
  /** What the page shows, and so may name. */
  shown?: Contents["products"];
}

/** A number with its thousands marked. */
export const numberText = (count: number): string => count.toLocaleString("en-US");

const list = (items: (string | false | undefined)[]): string =>
  `<ul>${items.map((item) => item ? `<li>${escapeHtml(item)}</li>` : "").join("")}</ul>`;

/** The versions before a history that starts late, if it does. */
export function outsideText(firstSeq: number): string | false {
  const outside = firstSeq === 2 ? "Version 1 is" : `Versions 1 to ${firstSeq - 1} are`;
  return firstSeq > 1 && `${outside} outside the history, which starts at version ${firstSeq}`;
}

function checkedHtml(
  { checked, depth, scan: { since } }: Verified,
  { isOpen, productId, anchor }: Circumstances,
): string {
  const ofAll = (count: number): string =>
    `${numberText(count)} of ${numberText(checked.versions)}${since ? " new" : ""}`;
  const whose = since
    ? "each edition that a new version changes"
    : productId === undefined
    ? "every edition"
    : `every edition of ${productId}`;
  const extent = ` (${counted(checked.files, "file")}, ${sizeText(checked.file_bytes)})`;
  return list([
    since && `That the history extends version ${shortName(since)}, which an earlier check reached`,
    checked.records > 0 && `The chain of hashes from record to record (${ofAll(checked.records)})`,
    checked.rebuilt > 0 &&
    `That each version, rebuilt from the records, has its hash (${ofAll(Math.min(checked.rebuilt, checked.versions))})`,
    checked.roots > 0 && "The stored versions (roots) and their lists of editions (leaves)",
    checked.segments > 0 && "The files in which older parts of the history are packed",
    checked.plans > 0 && "The log of expiries, against what is gone",
    depth === "files" && `The manifest and files of ${whose}, against their hashes${isOpen ? extent : ""}`,
    anchor && `That the history up to version ${shortName(anchor)} is the one that ${anchor.origin} signed`,
  ]);
}

function uncheckedHtml({ skipped, head, slots: [first] }: Verified, { anchor }: Circumstances): string {
  return list([
    ...skipped.map((what) => what.replace(/^[a-z](?=[a-z']*([ ,]|$))/, (first) => first.toUpperCase())),
    first && isLink(first) && !first.previous && outsideText(first.seq),
    anchor
      ? byChainOrder(anchor, head!) < 0 &&
        `Whether versions after ${shortName(anchor)} were changed: the anchor ends there`
      : "Whether the history was cut short or rewritten as a whole: compare the hash below with a copy kept elsewhere",
    "Who the actors are: their names are as the writers gave them",
  ]);
}

/** A finding's path and message can name a hidden product, edition or time, so by default only its code is given. */
function findingsHtml(findings: Finding[], isOpen: boolean): string {
  const counts = new Map<string, number>();
  for (const { severity, code } of findings) {
    counts.set(`${severity}: ${code}`, (counts.get(`${severity}: ${code}`) ?? 0) + 1);
  }
  const details = isOpen ? findings.slice(0, MAX_FINDINGS_LISTED) : [];
  return `<div><h3>Findings</h3>${
    list([
      ...Array.from(counts, ([name, count]) => `${name} (${numberText(count)})`),
      ...details.map(({ path, message }) => `${path}: ${message}`),
    ])
  }<p class="note"><code>annals verify</code> lists each one, with its fix.</p></div>`;
}

/** The damaged editions, by product. Unless the reader may know of all, only those that the page shows are named. */
function damageOf(findings: Finding[], { isOpen, shown }: Circumstances): Map<string, Set<string>> {
  const [damage, products] = [new Map<string, Set<string>>(), new Map(shown)];
  for (const { path } of findings.filter(showsDamage)) {
    const [top, productId = "", folder] = path.split("/");
    const edition = products.get(productId)?.find(({ edition }) => edition.id === folder)?.edition;
    // Packs, latest/ and StatCat's data/ belong to a product as a whole.
    const isOfProduct = top === "archive" || top === "latest" || (top === "products" && folder === "data");
    const isNamed = isOfProduct ? isOpen || products.has(productId) : top === "products" && (isOpen || !!edition);
    if (!isNamed) continue;
    const editions = damage.get(productId) ?? new Set();
    damage.set(productId, edition ? editions.add(refOf(edition)) : editions);
  }
  return damage;
}

function damageHtml(damage: Map<string, Set<string>>): string {
  const items = Array.from(damage, ([id, refs]) => refs.size > 0 ? `${id}: ${[...refs].join(", ")}` : id);
  const rest = items.splice(MAX_FINDINGS_LISTED).length;
  const more = rest > 0 && `and ${counted(rest, "more product")}`;
  return items.length > 0 ? `<div><h3>Damaged products and editions</h3>${list([...items, more])}</div>` : "";
}

type Summary = Pick<Verdict, "tone" | "title"> & { detail: string };

function summaryOf(
  { ok, head, checked, findings, depth, scan }: Verified,
  { productId, lacksAnchor, isOpen, shown }: Circumstances,
): Summary {
  if (!ok && !findings.some(showsDamage)) {
    const detail = "Some of the catalog's files could not be read. They may be intact.";
    return { tone: "bad", title: "Verification unfinished", detail };
  }
  if (!ok) {
    const failed = SUBJECTS.filter(([start]) => findings.some((found) => isError(found) && start.test(found.code)));
    const detail = `A check failed${failed.length > 0 ? " on " : ""}${
      failed.map(([, subject]) => subject).join(", and on ")
    }.`;
    return { tone: "bad", title: "Verification failed", detail };
  }
  if (lacksAnchor) {
    const detail = "The checks below found no damage. But a key was given, and there is no anchor that can be read, " +
      "so nothing shows that this history is the publisher's.";
    return { tone: "bad", title: "No anchor to check", detail };
  }
  if (!head) return { tone: "warn", title: "Nothing to verify", detail: "The catalog has no version yet." };
  const hasFiles = depth === "files";
  if (scan.recorded.length === 0) {
    const detail = "The catalog has no annals records, so this history was worked out from the files that it has now.";
    return { tone: "warn", title: `Consistent, with no stored records${hasFiles ? "" : "; data not checked"}`, detail };
  }
  const hasWarnings = findings.some(({ severity }) => severity === "warning");
  const isPartial = depth !== "files" && depth !== "versions" && checked.rebuilt < checked.versions;
  const history = scan.since ? "New versions" : "History";
  const data = scan.since ? "their data" : productId === undefined ? "data" : "this product's data";
  // Files under embargo do not count, since the verdict would then tell of them.
  const hasData = hasFiles && checked.files > 0 && (isOpen || shown?.length !== 0);
  const title = (hasData ? `${history} and ${data} verified` : `${history} ${isPartial ? "partly " : ""}verified`) +
    (hasWarnings ? ", with warnings" : "") + (hasData ? "" : hasFiles ? "; no file was checked" : "; data not checked");
  return { tone: hasWarnings || !hasFiles ? "warn" : "good", title, detail: "The checks below found no damage." };
}

function section({ tone, title, detail }: Summary, { atUs }: Circumstances, body: string): Verdict {
  const html = `<section id="verification" class="card ${tone}"><div class="verdict"><h2>${title}</h2>
<p>${detail} Checked on ${formatInstant(atUs).slice(0, 16).replace("T", " at ")} UTC.</p></div>
${body}</section>`;
  return { tone, title, html, atUs, damaged: [] };
}

/** The verdict on a verification. */
export function verdictOf(verified: Verified, circumstances: Circumstances): Verdict {
  const { findings, head } = verified;
  const facts = [
    ["Head version", head && shortName(head)],
    ["Head record SHA-256", head?.record_sha256],
    ["Head root SHA-256", head?.root_sha256],
  ].map(([name, value]) => value ? `<dt>${name}</dt><dd><code>${value}</code></dd>` : "");
  const damage = damageOf(findings, circumstances);
  const body = `${damageHtml(damage)}${findings.length > 0 ? findingsHtml(findings, circumstances.isOpen) : ""}
<div class="columns"><div><h3>Checked</h3>${checkedHtml(verified, circumstances)}</div>
<div><h3>Not checked</h3>${uncheckedHtml(verified, circumstances)}</div></div>
<dl>${facts.join("")}</dl>`;
  return { ...section(summaryOf(verified, circumstances), circumstances, body), damaged: [...damage.keys()] };
}

/** The verdict on a verification that damage kept from being made at all. */
export function stoppedVerdict({ message }: Error, circumstances: Circumstances): Verdict {
  const detail = "The catalog or its anchor is too damaged for the checks to start.";
  const why = circumstances.isOpen ? escapeHtml(message) : "<code>annals verify</code> says why.";
  return section({ tone: "bad", title: "Verification failed", detail }, circumstances, `<p>${why}</p>`);
}
