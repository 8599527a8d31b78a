/** HTML templates, for the portal and for the review's pages. */

import { escapeHtml } from "../lib/base/escape.ts";

/** Markup that is safe to put in a page. Make it with {@link html}, unless it comes from something that escapes. */
export class Markup {
  constructor(readonly text: string) {}
}

/** What can stand in a template. Text is escaped; false, null and undefined leave nothing. */
export type Content = Markup | string | number | false | null | undefined | Content[];

/** The text of what stands in a template. */
export function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join("");
  return content || content === 0 ? escapeHtml(String(content)) : "";
}

/** The fixed parts of each template, without their indentation. A large page uses one template thousands of times. */
const unindented = new WeakMap<TemplateStringsArray, string[]>();

/** A template in which every value stays text, unless it is itself made by this function. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  const fixed = unindented.get(parts) ?? parts.map((part) => part.replace(/\n\s*/g, "\n"));
  unindented.set(parts, fixed);
  return new Markup(fixed.reduce((text, part, i) => text + part + render(values[i]), ""));
}
