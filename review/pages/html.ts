import { escapeHtml, scriptJson } from "../../lib/base/escape.ts";
import { type Content, html, Markup, render } from "../../site/markup.ts";
import assets from "./assets.json" with { type: "json" };

export { type Content, html, type Markup };

/** A section keeps its heading, so that the page can list it. */
class Section extends Markup {
  constructor(text: string, readonly heading: string) {
    super(text);
  }
}

/** `text` with a capital letter first. */
export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

const anchorOf = (title: string): string => `on-${title.toLowerCase().replace(/\W+/g, "-")}`;

/** A section with a heading, or nothing if it has no items. */
export function section(title: string, { lead, items }: { lead?: Content; items: Content[] }): Content {
  if (items.length === 0) return null;
  const heading = html`<h2 id="${anchorOf(title)}">${title}</h2>`;
  return new Section(
    html`<section>${heading}${lead && html`<p class="lead">${lead}</p>`}${items}</section>`.text,
    title,
  );
}

/** Items that the page's filter narrows, and that a gate shows a page at a time. None, if there are none. */
export const list = (items: Content[]): Markup[] => items.length > 0 ? [html`<div class="list">${items}</div>`] : [];

function contents(body: Content[]): Markup {
  const titles = body.flatMap((part) => part instanceof Section ? part.heading : []);
  return html`<nav>${titles.map((title) => html`<a href="#${anchorOf(title)}">${title}</a>`)}</nav>`;
}

/** A table with one row of headings, as a section's items: none if it has no rows. */
export function table(headings: string[], rows: Content[][]): Markup[] {
  if (rows.length === 0) return [];
  const head = headings.map((heading) => html`<th scope="col">${heading}</th>`);
  const body = rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  return [html`
    <div class="scroll">
      <table>
        <thead>
          <tr>${head}</tr>
        </thead>
        <tbody>${body}</tbody>
      </table>
    </div>
  `];
}

/** A row of large numbers, each with its caption. */
export function figures(items: [count: number, caption: string][]): Markup {
  return html`<dl class="figures">${
    items.map(([n, caption]) =>
      html`
        <div>
          <dt>${caption}</dt>
          <dd>${n}</dd>
        </div>
      `
    )
  }</dl>`;
}

/** What a page is made of. */
export interface Page {
  kicker: string;
  title: string;
  intro: Content;
  body: Content[];
  /** The page's script, from `browser/`, and what it is handed. */
  script: { name: keyof typeof assets & `${string}.js`; data?: unknown };
}

const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; " +
  "form-action 'none'; base-uri 'none'";

/** A self-contained page. Its policy forbids every request, so that opening it tells nobody anything. */
export function page({ kicker, title, intro, body, script }: Page): string {
  const header = html`
    <header>
      <p class="kicker">${kicker}</p>
      <h1>${title}</h1>
      <p class="lead">${intro}</p>
    </header>
  `;
  const isGate = script.name === "gate.js" || script.name === "map.js";
  const skip = isGate && html`<a class="skip" href="#save">Skip to Save</a>`;
  return [
    '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}">`,
    `<title>${escapeHtml(title)}</title>\n<style>${assets["page.css"]}</style>`,
    `<main>${render([skip, header, contents(body), body])}</main>`,
    ...script.data ? [`<script type="application/json" id="data">${scriptJson(script.data)}</script>`] : [],
    `<script>\n${assets[script.name]}</script>`,
    "</html>\n",
  ].join("\n");
}

/** A page as `review open` serves it: allowed to ask its own server, and with links to the overview and the sources. */
export function served(
  text: string,
  { run, isHome = false }: { run: { key: string; decided: number }; isHome?: boolean },
): string {
  const back = html`<p id="served" data-run="${run.key}" data-decided="${run.decided}" ${
    isHome && "hidden"
  }><a href="./">← Overview</a></p>`;
  // The style sheet gives the link its words, so that a search of the page does not find them.
  const link = (label: string): string =>
    `<a class="source" href="source.html?$1" target="_blank" aria-label="${label}"></a>`;
  return text.replace("default-src 'none';", "$& connect-src 'self';").replace("<main>", `$&${back.text}`)
    .replace(/<figcaption data-source="([^"]*)">/g, `<figcaption>${link("Open the source")} · `)
    .replace(/<span data-document="([^"]*)"><\/span>/g, `<p class="small">${link("Open the document")}</p>`);
}
