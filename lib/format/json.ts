/**
 * JSON as text. `JSON.parse` and `JSON.stringify` reorder numeric keys and rewrite numbers, so whatever annals must keep
 * exactly is cut out of, and laid out from, the text itself. Apart from `parseJson`, these take valid JSON.
 */

import { MAX_OBJECT_BYTES } from "../base/content.ts";
import { damaged } from "../base/errors.ts";

/** The deepest nesting that a document may have. */
export const MAX_DEPTH = 100;

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const opens = (code: number): boolean => code === 0x5b || code === 0x7b;
const closes = (code: number): boolean => code === 0x5d || code === 0x7d;

/**
 * Parses JSON that may be damaged or hostile. Memory goes by values, not by bytes, so a large text must be no denser
 * than real documents are: they have over 70 bytes for each object or list, and 16 for each value.
 */
export function parseJson(text: string, maxDepth = MAX_DEPTH): unknown {
  let containersLeft = 1e6 + text.length / 32;
  let valuesLeft = 4e6 + text.length / 8;
  // What `pretty` may add.
  let indentLeft = Math.min(32e6 + 4 * text.length, MAX_OBJECT_BYTES);
  for (let at = 0, depth = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COMMA || opens(code) || closes(code)) {
      if (code === COMMA) valuesLeft--;
      else if (closes(code)) depth--;
      else {
        containersLeft--;
        if (++depth > maxDepth) throw damaged(`it is nested more than ${MAX_DEPTH} deep`);
      }
      if (valuesLeft < 0 || containersLeft < 0) throw damaged("it has more values than the limit for its size");
      if ((indentLeft -= 2 * depth) < 0) throw damaged("it has more deeply nested values than the limit for its size");
    }
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    const why = (error as Error).message.replace(/ is not valid JSON$| in JSON at position \d+/, "");
    throw damaged(text === "" ? "it is empty" : `it is not valid JSON: ${why}`);
  }
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

/** False only if `word` is no key or string of `text`. It is far quicker than parsing. */
export function mayHave(text: string, word: string): boolean {
  // Only these two escapes can spell a word in a second way. A search that starts with a quote stops at every string.
  return text.includes(JSON.stringify(word).slice(1)) || (text.includes("\\") && /\\[u/]/.test(text));
}

/** The text of each element of an array, or of each `"key": value` of an object. */
export function items(text: string): string[] {
  const found: string[] = [];
  for (let at = 0, depth = 0, start = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (opens(code) && ++depth === 1) start = at + 1;
    else if ((code === COMMA && depth === 1) || (closes(code) && --depth === 0)) {
      const item = text.slice(start, at).trim();
      if (item !== "") found.push(item);
      start = at + 1;
    }
  }
  return found;
}

/** The fields of an object in their stored order: each key, and the text of its value. */
export function fieldsOf(text: string): Map<string, string> {
  const fields = new Map<string, string>();
  for (const item of items(text)) {
    const keyEnd = closingQuote(item, 0) + 1;
    const key: string = JSON.parse(item.slice(0, keyEnd));
    if (fields.has(key)) throw damaged(`it has the field ${JSON.stringify(key)} twice`);
    fields.set(key, item.slice(item.indexOf(":", keyEnd) + 1).trimStart());
  }
  return fields;
}

/** The compact text of an object with these fields. */
export function objectText(fields: Iterable<[string, string]>): string {
  return `{${Array.from(fields, ([key, text]) => `${JSON.stringify(key)}:${text}`).join(",")}}`;
}

function* tokens(text: string): Generator<string> {
  const token = /\s*([^\s"{}[\],:]+|\S)/y;
  for (let match; (match = token.exec(text));) {
    if (match[1] !== '"') yield match[1]!;
    else {
      const start = token.lastIndex - 1;
      token.lastIndex = closingQuote(text, start) + 1;
      yield text.slice(start, token.lastIndex);
    }
  }
}

/** `text` with no white space between its tokens. */
export function minified(text: string): string {
  return [...tokens(text)].join("");
}

/** `text` with its strings spelled as the Inventory spells them: only what must be escaped is. */
export function withPlainStrings(text: string): string {
  return Array.from(tokens(text), (token) => token.startsWith('"') ? JSON.stringify(JSON.parse(token)) : token).join(
    "",
  );
}

/** `text` indented by two spaces a level, as it would stand `depth` levels deep in an Inventory document. */
export function pretty(text: string, depth = 0): string {
  const pieces: string[] = [];
  let justOpened = false;
  for (const token of tokens(text)) {
    const closing = closes(token.charCodeAt(0));
    if (closing) depth--;
    if (closing !== justOpened) pieces.push("\n" + "  ".repeat(depth));
    pieces.push(token === ":" ? ": " : token === "," ? ",\n" + "  ".repeat(depth) : token);
    justOpened = opens(token.charCodeAt(0));
    if (justOpened) depth++;
  }
  return pieces.join("");
}

/** `value` as it would stand `depth` levels deep in an Inventory document. */
export function prettyValue(value: unknown, depth = 0): string {
  return JSON.stringify(value, null, 2).replaceAll("\n", "\n" + "  ".repeat(depth));
}

/** Orders text by code point, as the Inventory does. `<` compares UTF-16 units, which differs above U+D7FF. */
export function byCodePoint(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  for (let i = 0; i < length; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return a.codePointAt(i)! - b.codePointAt(i)!;
  }
  return a.length - b.length;
}
