/** A catalog's description: the `extensions` of its root. */

import { refused, tryOrNull } from "../base/errors.ts";
import { fieldsOf, objectText, pretty } from "./json.ts";
import type { Root } from "./root.ts";
import { isObject } from "./shape.ts";

/** The section that holds what belongs to no other program. */
const OWN_SECTION = "annals";

/** `describe` sets this in annals' section. A `site` object without it was stored as private, and stays so. */
const PUBLIC_MARK = "site_is_public";

/** The keys of the `site` object that a published copy shows. */
export const SITE_KEYS = ["url", "description", "publisher", "contact"] as const;

/** What a description says of its published site. */
export type SiteWords = Record<typeof SITE_KEYS[number], string | null>;

/** What a description says of its catalog. */
export interface About {
  title: string | null;
  licence: string | null;
}

/**
 * The text of `extensions`, with each value that is not an object moved into annals' section. StatCat's readers skip a
 * root that has such a value.
 */
export function inSections(extensions: string): string {
  const fields = extensions.startsWith("{") ? [...fieldsOf(extensions)] : [];
  const loose = fields.filter(([, text]) => !text.startsWith("{"));
  if (loose.length === 0) return extensions;
  const sections = new Map(fields.filter(([, text]) => text.startsWith("{")));
  const own = new Map([...fieldsOf(sections.get(OWN_SECTION) ?? "{}"), ...loose]);
  return pretty(objectText(sections.set(OWN_SECTION, objectText(own))), 1);
}

/** A text, or that of an object: a licence's label, name, id or address, or else English or the first language. */
function textOf(value: unknown): string | null {
  if (!isObject(value)) return typeof value === "string" && value !== "" ? value : null;
  const choices = [value.label, value.name, value.title, value.id, value.uri, value.en, ...Object.values(value)];
  return choices.map(textOf).find((text) => text !== null) ?? null;
}

/** The title and licence in a root's description. */
export const aboutOf = (root: Root): About => aboutIn(root.frame.fields.get("extensions"));

/** The title and licence in the text of a description: annals' own, or else StatCat's. */
export function aboutIn(text = "{}"): About {
  const extensions = JSON.parse(text);
  const places = [extensions?.[OWN_SECTION], extensions, extensions?.statcat?.description].filter(isObject);
  const first = (...keys: string[]): string | null =>
    places.flatMap((place) => keys.map((key) => textOf(place[key]))).find((text) => text !== null) ?? null;
  return { title: first("title"), licence: first("licence", "license") };
}

/** A site's address, ending in a slash. Null unless it is a plain http or https URL, with no password or query. */
export function siteAddress(text: string): string | null {
  const url = tryOrNull(() => new URL(text));
  const isPlain = url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname;
  return isPlain ? url.href.replace(/\/?$/, "/") : null;
}

/** The text of `extensions`, with its `site` object checked and marked as public. */
export function withPublicSite(extensions: string): string {
  const { site } = JSON.parse(extensions);
  if (!isObject(site)) return extensions;
  for (const key of SITE_KEYS) {
    const value = site[key] ?? null;
    if (value === null || (typeof value === "string" && (key !== "url" || siteAddress(value)))) continue;
    const wanted = key === "url" ? "an address such as https://data.example.org/" : "text";
    throw refused(`Cannot use the description: "site.${key}" must be ${wanted}, received ${JSON.stringify(value)}`);
  }
  return inSections(objectText(fieldsOf(extensions).set(PUBLIC_MARK, "true")));
}

/** The public words of the `site` object in the text of a description. */
export function siteWordsIn(text = "{}"): SiteWords {
  const extensions = JSON.parse(text);
  const site = extensions?.[OWN_SECTION]?.[PUBLIC_MARK] === true ? extensions.site : null;
  const word = (key: string): string | null => textOf(site?.[key]);
  const url = siteAddress(word("url") ?? "");
  return { url, description: word("description"), publisher: word("publisher"), contact: word("contact") };
}
