/** What a product's page and an edition's page both show: files, changes, licences and sources. */

import { counted, sizeText } from "../../lib/base/counted.ts";
import { type Content, html, type Markup } from "../markup.ts";
import { day, type Heading, type Link, outward, separated, table } from "./layout.ts";
import type { Changes, DataFile, Edition, EditionLine, Portal, TableChanges } from "./model.ts";
import { revisionTexts } from "./numbers.ts";
import { changesText, licenceName, licencesOf, listed, shortened } from "./words.ts";

const STATES = { live: "Current", superseded: "Superseded", withdrawn: "Withdrawn" };
const COLUMNS_SHOWN = 4;

export const stateTag = ({ state }: EditionLine): Markup => html`<span class="tag ${state}">${STATES[state]}</span>`;

export const licenceLinks = (portal: Portal, edition: Edition): Content[] =>
  separated(licencesOf(portal, edition).map((licence) => outward(licence.url, licenceName(licence))));

export const sourceLinks = ({ words }: Edition): Content[] =>
  (words?.sources ?? []).flatMap(({ title, url }) =>
    title || url ? html`<div>${outward(url, title || url || "")}</div>` : []
  );

function fileCell({ name, title, path, expunged }: DataFile, link: Link): Content {
  const words = path ? html`<a class="file" href="${link(path)}" download>${name}</a>` : name;
  const why = expunged
    ? html`Destroyed on ${day(expunged.at)}${expunged.reason ? `: ${expunged.reason}` : "."}`
    : !path && "Archived: “annals get” fetches it.";
  return [words, (why || title) && html`<small>${why || title}</small>`];
}

/** An edition's files, with their hashes or with the links that follow the live edition. */
export function filesTable(edition: Edition, link: Link, last: "hashes" | "latest"): Content {
  const { files, fileCount } = edition;
  if (files.length === 0) return html`<p>None of its files can be listed.</p>`;
  const lastCell = ({ name, sha256, latestPath }: DataFile): Content =>
    last === "hashes" ? html`<code>${sha256}</code>` : latestPath &&
      html`<a href="${link(latestPath)}" download>Always the latest<span class="unseen"> ${name}</span></a>`;
  const headings: Heading[] = [["File", "grow"], ["Size", "number"]];
  if (last === "hashes") headings.push(["SHA-256", "hash"]);
  else if (files.some(({ latestPath }) => latestPath)) headings.push(["Link for scripts", "whole"]);
  const rows = files.map((file) => [fileCell(file, link), sizeText(file.sizeBytes), lastCell(file)]);
  return [
    table("Files", headings, rows, { stacks: true }),
    fileCount > files.length &&
    html`<p class="note">And ${
      counted(fileCount - files.length, "more file")
    }, which <code>annals get</code> fetches too.</p>`,
  ];
}

/** The largest revisions in one column. */
function largestIn({ file, key }: TableChanges, figure: TableChanges["figures"][number], chartPage: string): Markup {
  const { column, title, count, largest } = figure;
  const headings: Heading[] = [[key.join(" · ") || "Row"], ["Was", "number"], ["Now", "number"], ["Change", "number"]];
  const rows = largest.map((one) => {
    const name = shortened((one.names ?? one.key).join(" · "), 120);
    return [
      one.query ? html`<a href="${chartPage}?${one.query}#chart">${name}</a>` : name,
      ...revisionTexts(one).map((text) => shortened(text, 40)),
    ];
  });
  const extent = `${counted(count, "figure")} revised${count > rows.length ? ". The largest changes:" : ""}`;
  return html`
    <p class="column"><strong>${title || column}</strong> <small>${extent}</small></p>
    ${table(`Revisions of ${column} in ${file}`, headings, rows)}
  `;
}

function tableChanges(changes: TableChanges, { isOnly, chartPage }: { isOnly: boolean; chartPage: string }): Content {
  const { file, added, revised, removed, columnsAdded, columnsRemoved, figures } = changes;
  const counts = Object.entries({ added, revised, removed }).map(([verb, count]) =>
    html`
      <div class="${count > 0 ? verb : "none"}">
        <dt>${count === 1 ? "row" : "rows"} ${verb}</dt>
        <dd>${count.toLocaleString("en")}</dd>
      </div>
    `
  );
  return html`
    <div class="change">
      <div>
        ${!isOnly && html`<h3>${file}</h3>`}
        <dl class="counts">${counts}</dl>
        ${columnsAdded.length > 0 && html`<p>New columns: ${listed(columnsAdded)}.</p>`}
        ${columnsRemoved.length > 0 && html`<p>Columns removed: ${listed(columnsRemoved)}.</p>`}
      </div>
      <div>${figures.slice(0, COLUMNS_SHOWN).map((figure) => largestIn(changes, figure, chartPage))}</div>
    </div>
  `;
}

/** The publisher's notes on an edition. */
export const notesOf = ({ notes }: EditionLine): Content =>
  notes && html`
    <div class="notes">
      <p class="caption">Release notes</p>
      <p class="written">${notes}</p>
    </div>
  `;

/** What an edition changed, table by table. `chartPage` is the link to its product's page. */
export function changesBody(changes: Changes, chartPage: string): Content {
  const isOnly = changes.tables.length === 1 && changes.files.changed === 1;
  const changed = changes.tables.filter((one) =>
    one.added + one.revised + one.removed + one.columnsAdded.length + one.columnsRemoved.length > 0
  );
  return changed.map((one) => tableChanges(one, { isOnly, chartPage }));
}

/** The sentence that opens an account of changes. `previous` is a link to the edition before. */
export function changesLead({ changes }: Edition, previous: Content): Content {
  if (!previous) return "This is the first edition.";
  if (!changes) return html`It followed edition ${previous}. The two could not be compared.`;
  const text = changesText(changes);
  return html`Compared with edition ${previous}: ${text.charAt(0).toLowerCase() + text.slice(1)}`;
}
