/** An edition's page, which is where a citation leads. */

import { counted, sizeText } from "../../lib/base/counted.ts";
import { type Content, html, type Markup } from "../markup.ts";
import { citationsOf } from "./citations.ts";
import { editionJsonLd } from "./json_ld.ts";
import {
  copyable,
  crumbs,
  day,
  facts,
  IMPORTED,
  IMPORTED_NOTE,
  type Link,
  linksFrom,
  moment,
  pageText,
  sections,
} from "./layout.ts";
import { leadAndRest } from "./markdown.ts";
import type { Edition, EditionName, Portal } from "./model.ts";
import { changesBody, changesLead, filesTable, licenceLinks, notesOf, sourceLinks, stateTag } from "./parts.ts";
import { editionPagePath, FRONT_PATH, HISTORY_PATH, productFeedPath, productPagePath } from "./paths.ts";
import { addressNote } from "./product.ts";
import { fetchCommand } from "./snippets.ts";
import { descriptionOf, editionTitle, titleOf } from "./words.ts";

function linkTo(link: Link, { productId }: Edition, other: EditionName | null): Markup | null {
  return other &&
    html`<a class="label" href="${link(editionPagePath(productId, other.id))}">${editionTitle(other)}</a>`;
}

/** A reader who follows an old citation must learn first that these are not the current figures. */
function banner(edition: Edition, link: Link): Content {
  const { state, withdrawn, live, productId } = edition;
  if (state === "live") return null;
  const next = linkTo(link, edition, edition.next);
  const at = withdrawn?.at ?? live.at(-1)?.until;
  return html`
    <div class="banner ${state}">
      <p><strong>This edition was ${state}${at && [" on ", day(at)]}.</strong> ${state === "withdrawn" &&
        "It is kept here only for the record."} ${next && html`Edition ${next} took its place.`}</p>
      ${withdrawn &&
        html`<p class="written">${withdrawn.reason ? `Reason: ${withdrawn.reason}` : "No reason is given."}</p>`}
      <p><a href="${link(productPagePath(productId))}">Go to the current data</a></p>
    </div>
  `;
}

function recordOf(edition: Edition, link: Link): Content {
  const spans = edition.live.map(({ from, until, imported }) =>
    html`<div>From ${moment(from)} ${imported && IMPORTED} ${until ? ["until ", moment(until)] : "until now"}</div>`
  );
  const code = (text: string | null): Content => text && html`<code>${text}</code>`;
  return [
    facts("details", [
      ["Live", spans],
      ["Edition id", code(edition.id)],
      ["Manifest SHA-256", code(edition.manifestSha256)],
      ["Imported from commit", code(edition.commit)],
      ["Proof", html`The <a href="${link(HISTORY_PATH)}">audit trail</a> shows each change to the catalog.`],
    ]),
    edition.live.some(({ imported }) => imported) && IMPORTED_NOTE,
  ];
}

export function editionPage(portal: Portal, edition: Edition): string {
  const { productId, id, live: [first], files, fileCount, sizeBytes } = edition;
  const path = editionPagePath(productId, id);
  const link = linksFrom(path);
  const previous = linkTo(link, edition, edition.previous);
  const { text, bibtex, ris } = citationsOf(portal, edition);
  const canFetch = files.some(({ expunged }) => !expunged);
  const command = html`<span class="command">${fetchCommand(portal, edition)}</span>`;
  const main = html`
    ${crumbs([[`${link(FRONT_PATH)}#data`, "All data"], [link(productPagePath(productId)), titleOf(edition)]])}
    ${banner(edition, link)}
    <div class="top">
      <div>
        <h1>${titleOf(edition)} <span class="subtitle">Edition ${editionTitle(edition)}</span></h1>
        <div class="lede">${leadAndRest(edition.words?.description ?? "").lead}</div>
        ${notesOf(edition)}
      </div>
      ${facts("facts", [
        ["Status", stateTag(edition)],
        ["Released", first && [day(first.from), " ", first.imported && IMPORTED]],
        ["Previous edition", previous],
        [edition.state === "withdrawn" ? "Replaced by" : "Next edition", linkTo(link, edition, edition.next)],
        ["Licence", licenceLinks(portal, edition)],
        ["Source", sourceLinks(edition)],
      ])}
    </div>
    ${sections([
      {
        id: "files",
        heading: "Files",
        lead: `${counted(fileCount, "file")}, ${sizeText(sizeBytes)}, as released.`,
        body: [
          filesTable(edition, link, "hashes"),
          canFetch && copyable("Command", [["Fetch and check them with annals", command]]),
          canFetch && !portal.url && addressNote(link),
        ],
      },
      previous && {
        id: "changes",
        heading: "What it changed",
        short: "Changes",
        lead: changesLead(edition, previous),
        body: edition.changes && changesBody(edition.changes, link(productPagePath(productId))),
      },
      {
        id: "cite",
        heading: "Cite this edition",
        short: "Cite",
        lead: "This page keeps its address when later editions come out.",
        body: copyable("Form of citation", [["Text", html`<span class="citation">${text}</span>`], ["BibTeX", bibtex], [
          "RIS",
          ris,
        ]]),
      },
      { id: "record", heading: "For the record", short: "Record", body: recordOf(edition, link) },
    ])}
  `;
  return pageText(portal, {
    path,
    title: `${titleOf(edition)}, edition ${editionTitle(edition)}`,
    description: descriptionOf(portal, edition),
    feedPath: productFeedPath(productId),
    jsonLd: editionJsonLd(portal, edition),
    main,
  });
}
