/** How to cite one edition: as text, BibTeX and RIS. */

import type { Edition, Portal } from "./model.ts";
import { editionPagePath, urlOf } from "./paths.ts";
import { dateText } from "./periods.ts";
import { editionTitle, licenceName, licencesOf, listed, publisherOf, titleOf } from "./words.ts";

const AUTHOR_ROLES = ["author", "creator"];
const TEX: Record<string, string> = {
  "\\": "\\textbackslash{}",
  "~": "\\textasciitilde{}",
  "^": "\\textasciicircum{}",
  // BibTeX counts even an escaped brace.
  "{": "\\textbraceleft{}",
  "}": "\\textbraceright{}",
};

const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();
const tex = (text: string): string => oneLine(text).replace(/[\\~^{}&%$#_]/g, (mark) => TEX[mark] ?? `\\${mark}`);

/** The descriptor's authors, or else the publisher. */
export function authorsOf(portal: Portal, { words }: Edition): string[] {
  const authors = (words?.contributors ?? [])
    .filter(({ roles }) => roles.length === 0 || roles.some((role) => AUTHOR_ROLES.includes(role.toLowerCase())));
  const publisher = publisherOf(portal);
  return authors.length > 0 ? authors.map(({ name }) => name) : publisher ? [publisher] : [];
}

/** The same citation in three forms. It has the edition's own title, licence and address. */
export function citationsOf(portal: Portal, edition: Edition): { text: string; bibtex: string; ris: string } {
  const [authors, publisher, title] = [authorsOf(portal, edition), publisherOf(portal), titleOf(edition)];
  const [version, doi] = [editionTitle(edition), edition.words?.doi];
  const url = urlOf(portal, editionPagePath(edition.productId, edition.id));
  const [first] = edition.live;
  const date = first && new Date(first.from).toISOString().slice(0, 10);
  const year = date?.slice(0, 4);
  const licence = listed(licencesOf(portal, edition).map(licenceName));
  const note = [!url && `Edition id ${edition.id}`, licence && `Licence: ${licence}`].filter(Boolean).join(". ");

  const sentences = [
    `${listed(authors) || title} (${year ?? "n.d."})`,
    `${authors.length > 0 ? `${title}, edition` : "Edition"} ${version}${
      first && version !== date ? `, ${dateText(first.from)}` : ""
    } [Data set]`,
    publisher !== listed(authors) && publisher,
    note,
    doi && `doi:${doi}`,
  ];
  const text = [...sentences.flatMap((one) => one ? `${oneLine(one).replace(/\.$/, "")}.` : []), url ?? ""].join(" ");

  const fields = Object.entries({
    author: authors.map((name) => `{${tex(name)}}`).join(" and "),
    title: `{${tex(title)}}`,
    year,
    date,
    version: tex(version),
    publisher: publisher && tex(publisher),
    doi: doi?.replace(/[{}\\]/g, encodeURIComponent),
    url: url?.replace(/[{}\\]/g, encodeURIComponent),
    note: tex([`Data set, edition ${version}`, note].filter(Boolean).join(". ")),
  }).flatMap(([name, value]) => value ? `  ${name.padEnd(9)} = {${value}}` : []);
  const key = `${edition.productId}_${version}`.replace(/[^\w-]+/g, "_");

  const tags = [
    ["TY", "DATA"],
    ...authors.map((name) => ["AU", name]),
    ...Object.entries({ TI: title, PY: year, DA: date?.replaceAll("-", "/"), ET: version, PB: publisher }),
    ...Object.entries({ DO: doi, UR: url, N1: note }),
  ].flatMap(([tag, value]) => value ? `${tag}  - ${oneLine(value)}\n` : []);
  return { text: text.trim(), bibtex: `@misc{${key},\n${fields.join(",\n")}\n}`, ris: `${tags.join("")}ER  - ` };
}
