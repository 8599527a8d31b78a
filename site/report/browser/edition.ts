/** One edition as HTML: its files, its citation, and the command that fetches it. The page and its script both use it. */

import { counted, sizeText } from "../../../lib/base/counted.ts";
import { escapeHtml, shellWord } from "../../../lib/base/escape.ts";
import { shortId } from "../../../lib/format/edition_id.ts";
import { editionPagePath, encodePath } from "../../portal/paths.ts";
import type { Expunged, FileList, FileRow, Publisher, TakenBack } from "./rows.ts";

/** What is said of an edition. */
export interface EditionView {
  productId: string;
  id: string;
  label: string | null;
  description: string | null;
  /** The day when it first went live, if it has. */
  released: string | null;
  /** Null if a correction or a restore has taken it out. */
  state: string | null;
  files?: FileList;
  expunged?: Expunged[];
  takenBack?: TakenBack;
}

const WARNINGS = {
  withdrawn: "This edition was withdrawn, and should not be used.",
  removed: "A correction or a restore took this edition back, and it should not be used.",
};

/** `prune` may archive an edition in any other state at any time, and it then has no plain files. */
const PLAIN_STATES: (string | null)[] = ["live", "superseded", "withdrawn"];

/** Stands for the catalog in a command. On a site, the script puts the address there. */
export const CATALOG_WORD = "<var>CATALOG</var>";

/** Stored text, kept apart from what is around it. */
export const textHtml = (text: string): string => `<bdi>${escapeHtml(text)}</bdi>`;

/** An edition's label, or else the end of its id. */
export const refOf = ({ id, label }: Pick<EditionView, "id" | "label">): string => label ?? shortId(id);

/** "2 files, 1.6 MB". */
export const extentOf = ({ count, sizeBytes }: FileList): string => `${counted(count, "file")}, ${sizeText(sizeBytes)}`;

/** An annals command that can be pasted into a POSIX shell. `words` follow the catalog. */
export function commandHtml(name: string, words: string[], { verifierKey, branch }: Publisher): string {
  const flagsEnd = words.includes("--") ? words.indexOf("--") : words.length;
  const flags = verifierKey ? ["--verifier", verifierKey] : branch && name !== "verify" ? ["--branch", branch] : [];
  const all = words.toSpliced(flagsEnd, 0, ...flags);
  return `<code class="command">annals ${name} ${CATALOG_WORD}${
    escapeHtml(all.map((word) => ` ${shellWord(word)}`).join(""))
  }</code>`;
}

/** A link to a path in the catalog. One that a browser would take for another path stays plain text. */
function linkHtml(path: string, html: string): string {
  const parts = path.toWellFormed().split("/");
  if (parts.some((part) => /^\.{0,2}$/.test(part))) return html;
  return `<a href="${escapeHtml(parts.map(encodeURIComponent).join("/"))}" download>${html}</a>`;
}

function filesHtml({ productId, id }: EditionView, rows: FileRow[], hasLinks: boolean): string {
  const rowHtml = ({ name, sizeBytes, sha256, path, hasLatest, isExpunged }: FileRow): string => {
    const link = hasLinks && !isExpunged
      ? linkHtml(path ?? `products/${productId}/${id}/${name}`, textHtml(name))
      : textHtml(name);
    const after = isExpunged
      ? ' <span class="gone">expunged</span>'
      : hasLatest
      ? ` <span class="tag">${linkHtml(`latest/${productId}/${name}`, "latest")}</span>`
      : "";
    const size = `<td title="${counted(sizeBytes, "byte")}">${sizeText(sizeBytes)}`;
    return `<tr><td>${link}${after}${size}<td><code>${sha256}</code>`;
  };
  const head = "<thead><tr><th>File<th>Size<th>SHA-256<tbody>";
  return rows.length > 0 ? `<div class="files"><table>${head}${rows.map(rowHtml).join("")}</table></div>` : "";
}

function citationHtml(view: EditionView, { title, catalogId, licence }: Publisher): string {
  const parts = [
    title ? textHtml(title) : `Catalog ${escapeHtml(catalogId)}`,
    textHtml(view.productId) + (view.label ? `, ${textHtml(view.label)}` : "") +
    (view.released ? `, released ${view.released}` : ""),
    `Edition ${escapeHtml(view.id)}`,
    view.files && `Manifest SHA-256 ${view.files.manifestSha256}`,
    licence && view.files && !view.files.isDescribed && `Licence: ${textHtml(licence)}`,
  ];
  return `<span class="citation">${parts.filter(Boolean).join(". ")}.</span>`;
}

const pageHtml = ({ productId, id }: EditionView): string =>
  `<a href="${encodePath(editionPagePath(productId, id))}">The edition's own page</a>`;

const notesHtml = (notes: (string | false)[]): string =>
  notes.filter(Boolean).map((note) => `<p class="note">${note}</p>`).join("");

/** The body of an edition's entry. */
export function editionHtml(view: EditionView, publisher: Publisher): string {
  const { productId, id, description, state, files, takenBack, expunged = [] } = view;
  const opening = (takenBack ? `<p class="gone">${WARNINGS[takenBack]}</p>` : "") +
    (description ? `<p class="text">${escapeHtml(description)}</p>` : "");
  const gone = expunged.map(({ isWhole, text }) => `${isWhole ? "Its" : "Some of its"} files were ${textHtml(text)}`);
  if (publisher.hasPortal && !files) return opening + notesHtml([...gone, `${pageHtml(view)} lists its files.`]);
  const isGone = expunged.some(({ isWhole }) => isWhole);
  const hasLinks = publisher.isSite && PLAIN_STATES.includes(state);
  const reference = `${productId}@${refOf(view)}`;
  const command = (name: string, ...flags: string[]): string =>
    commandHtml(name, reference.startsWith("-") ? [...flags, "--", reference] : [reference, ...flags], publisher);
  const unlisted = files ? files.count - files.rows.length : 0;
  const manifest = hasLinks ? ` or ${linkHtml(`products/${productId}/${id}/manifest.json`, "its manifest")}` : "";
  const notes = [
    publisher.isSite && !publisher.hasPortal && !hasLinks && !isGone &&
    "It may be archived, so its files have no links. The command below fetches them.",
    (!files || unlisted > 0) &&
    `${files ? `And ${counted(unlisted, "more file")}. ` : ""}For a list of all its files, see ${
      command("ls")
    }${manifest}.`,
  ];
  return opening + filesHtml(view, files?.rows ?? [], hasLinks) +
    notesHtml([...gone, ...notes]) +
    `<dl>${isGone ? "" : `<dt>Fetch<dd>${command("get", "-o", "data")}`}<dt>Cite<dd>${
      publisher.hasPortal ? `${pageHtml(view)} has its citation and its licence.` : citationHtml(view, publisher)
    }</dl>`;
}
