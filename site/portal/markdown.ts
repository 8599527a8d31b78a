/** A publisher's Markdown, with no raw HTML and nothing that a browser would fetch. */

import { micromark } from "micromark";
import { gfmTable, gfmTableHtml } from "micromark-extension-gfm-table";
import { Markup } from "../markup.ts";

/** Some text takes the parser a time that grows with the square of its length. */
const MAX_LENGTH = 20_000;
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"' };

/** The parser escapes every `<` and `"` of the text, so each tag that the patterns below meet is its own. */
function rendered(markdown: string): string {
  const text = markdown.length > MAX_LENGTH ? `${markdown.slice(0, MAX_LENGTH)}…` : markdown;
  return micromark(text, text.includes("|") ? { extensions: [gfmTable()], htmlExtensions: [gfmTableHtml()] } : {})
    .replace(/<img src="[^"]*" alt="([^"]*)"[^>]*>/g, "$1")
    // A relative link was written for another place, and would be dead here.
    .replace(/<a href="(?!https?:\/\/|mailto:)[^>]*>(.*?)<\/a>/gis, "$1")
    .replace(/<a [^>]*>\s*<\/a>/g, "")
    // The page has its own outline.
    .replace(/<h\d>(.*?)<\/h\d>/gs, '<p class="subhead">$1</p>')
    .replace(/<(pre|table)>/g, '<$1 tabindex="0">');
}

export const prose = (markdown: string): Markup => new Markup(rendered(markdown));

/** The opening paragraph, if the text starts with one, and the rest. */
export function leadAndRest(markdown: string): { lead: Markup | null; rest: Markup | null } {
  const [, lead, rest] = /^(<p>.*?<\/p>)?\s*(.*)$/s.exec(rendered(markdown)) ?? [];
  return { lead: lead ? new Markup(lead) : null, rest: rest ? new Markup(rest) : null };
}

/** The words alone, on one line. */
export function plainText(markdown: string): string {
  return rendered(markdown).replace(/<[^>]*>/g, "").replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity)
    .replace(/\s+/g, " ").trim();
}
