/** The values that an issue can ask for, and whether a quote states one. */

import { findDates } from "../text/dates.ts";
import { supportsDate, supportsName } from "../text/receipt.ts";
import type { ValueSpec } from "./framework.ts";

/** A longer text is a quote, and does not fit in a cell. */
const MAX_TEXT_CHARS = 80;

/** A value, in one spelling for each meaning. */
export interface Value {
  type: ValueSpec["type"];
  /** Such as `2024-03-01`, `$1,500,000`, `30 days` or `Texas`. */
  text: string;
  /** The number in a sum or a period. */
  amount?: number;
  /** The currency of a sum, or the unit of a period in the singular. */
  unit?: string;
}

/** How each type of value is written, for a model or a person. */
export const VALUE_FORMS: Record<ValueSpec["type"], string> = {
  date: "one date, as YYYY-MM-DD",
  sum: "one sum with its currency, such as $1,500,000 or EUR 250,000",
  period: "one number and a unit, such as 30 days, 5 business days or 2 years",
  choice: "one of the issue's choices",
  text: `a text of at most ${MAX_TEXT_CHARS} characters`,
};

/** The numbers below twenty, in order. */
export const SMALL = ("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen " +
  "sixteen seventeen eighteen nineteen").split(" ");
/** The tens from twenty, in order. */
export const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
/** The words that multiply a number. */
export const SCALES: Record<string, number> = {
  thousand: 1e3,
  k: 1e3,
  million: 1e6,
  m: 1e6,
  mm: 1e6,
  billion: 1e9,
  bn: 1e9,
};

const WORD = `(?:${[...SMALL, ...TENS].join("|")}|hundred|thousand|million|billion)\\b`;
// "And" joins the words of one number only after a hundred or more: "between five and ten days" has two.
const IN_WORDS = String.raw`\b${WORD}(?:[ ,-]{1,2}(?:(?<=(?:hundred|thousand|illion) )and )?${WORD}){0,12}`;
const IN_DIGITS = String.raw`(?<!\d[.,/]?)(?:\d{1,3}(?:[,.' ]\d{3}(?!\d)){1,5}|\d{1,15})(?:[.,]\d{1,3})?(?![.,/]?\d)`;
const SCALE = String.raw`(?: ?(?<scale>${Object.keys(SCALES).join("|")})\b)?`;

const CODES = "USD EUR GBP JPY CNY RMB CHF CAD AUD NZD HKD SGD INR KRW SEK NOK DKK PLN CZK ILS NIS MXN BRL ZAR AED";
const CURRENCY_NAMES: Record<string, string> = {
  ...{ "dollar": "$", "usd": "$", "us$": "$", "usdollar": "$", "unitedstatesdollar": "$" },
  ...{ "euro": "€", "eur": "€", "pound": "£", "poundssterling": "£", "gbp": "£", "yen": "JPY", "yuan": "CNY" },
  ...{ "c$": "CAD", "ca$": "CAD", "cdn$": "CAD", "canadiandollar": "CAD", "a$": "AUD", "au$": "AUD" },
  ...{ "australiandollar": "AUD", "hk$": "HKD", "s$": "SGD", "nz$": "NZD", "rmb": "CNY", "₹": "INR" },
};
const CODE = `(?<![a-z])(?:${CODES.replaceAll(" ", "|")})(?![a-z])`;
const SYMBOL = String.raw`(?:\b(?:US ?|U\.S\. ?|CA?|CDN|AU?|HK|S|NZ))?\$|[€£¥₹]`;
const NAME = String
  .raw`(?:(?:U\.?S\.?|United States|Canadian|Australian) )?dollars?\b|euros?\b|pounds?(?: sterling)?\b|yen\b|yuan\b`;

/** The patterns of a currency that stands before its number, and of one that stands after it. */
export const CURRENCY = { before: String.raw`${CODE}(?: ?\$)?|${SYMBOL}`, after: `${CODE}|${NAME}|[€£]` };

const SUMS = [
  // A code before a sign, or a name after the number, says which dollar it is.
  String
    .raw`(?<unit>${CODE}|${SYMBOL}) ?\$? ?(?<number>${IN_DIGITS})${SCALE}(?: \(?(?<named>${CODE}(?! ?\$? ?\d)|${NAME}))?`,
  String
    .raw`(?<![$€£¥₹] ?|\d[ ']?)(?<number>${IN_DIGITS}|${IN_WORDS})${SCALE}\)? ?(?<unit>${CODE}|${NAME}|[€£](?! ?\d))`,
].map((form) => new RegExp(form, "gi"));

const PERIOD = new RegExp(
  String.raw`(?<number>${IN_DIGITS}|${IN_WORDS}|\ban?(?= ))(?: ?\((?:\d{1,4}|[a-z -]{3,40})\)|[)\]])?[ -]?` +
    "(?:(?:full|consecutive|clear|calendar|contract|additional|successive) ){0,2}" +
    String.raw`(?<unit>(?:(?:business|working) )?day|hour|week|month|quarter|year)s?\b`,
  "gi",
);

function fromWords(written: string): number {
  let [total, group] = [0, 0];
  for (const word of written.toLowerCase().split(/[ ,-]+/)) {
    if (word === "hundred") group = (group || 1) * 100;
    else if (word in SCALES) [total, group] = [total + (group || 1) * SCALES[word]!, 0];
    else if (TENS.includes(word)) group += (TENS.indexOf(word) + 2) * 10;
    else group += word === "a" || word === "an" ? 1 : Math.max(0, SMALL.indexOf(word));
  }
  return total + group;
}

/** Three digits after a mark are thousands, as in 1,500 and 1.500, unless they are a fraction of a million or so. */
function fromDigits(written: string, isScaled: boolean): number {
  const [, whole, fraction] = (isScaled ? /^(.*)(?:\.|,(?!\d{3}))(\d+)$/ : /^(.*)[.,](\d\d?)$/).exec(written) ??
    /^(0|.*,.*)\.(\d+)$/.exec(written) ?? [, written, 0];
  return Number(`${String(whole).replace(/\D/g, "")}.${fraction}`);
}

function amountOf({ number, scale }: Record<string, string | undefined>): number {
  const amount = /^\d/.test(number!) ? fromDigits(number!, scale !== undefined) : fromWords(number!);
  return Number((amount * (SCALES[scale?.toLowerCase() ?? ""] ?? 1)).toPrecision(15));
}

function sumOf(groups: Record<string, string | undefined>): Value {
  const currency = groups.unit === "$" && groups.named || groups.unit!;
  const unit = CURRENCY_NAMES[currency.toLowerCase().replace(/[ .]|s$/g, "")] ?? currency.toUpperCase();
  const amount = amountOf(groups);
  const digits = amount.toLocaleString("en-US", { minimumFractionDigits: Number.isInteger(amount) ? 0 : 2 });
  return { type: "sum", text: unit.length > 1 ? `${unit} ${digits}` : unit + digits, amount, unit };
}

function periodOf(groups: Record<string, string | undefined>): Value {
  const [amount, unit] = [amountOf(groups), groups.unit!.toLowerCase().replace("working", "business")];
  return { type: "period", text: `${amount} ${unit}${amount === 1 ? "" : "s"}`, amount, unit };
}

function plainOf(text: string): string {
  return text.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, "").replace(/\s+/g, " ")
    .replace(/\p{Pd} ?/gu, "-");
}

/** Every sum or every period that `text` states. */
function findAmounts(type: "sum" | "period", text: string): Value[] {
  const plain = plainOf(text);
  const matches = (type === "sum" ? SUMS : [PERIOD]).flatMap((form) => [...plain.matchAll(form)]);
  return matches.map(({ groups }) => type === "sum" ? sumOf(groups!) : periodOf(groups!));
}

/** The name of each choice, with the words of which a quote must hold one. */
function choicesOf({ choices = [] }: ValueSpec): { name: string; words: string[] }[] {
  return choices.map((choice) => typeof choice === "string" ? { name: choice, words: [choice] } : choice);
}

/** The names of the choices that `spec` offers. */
export const choiceNames = (spec: ValueSpec): string[] => choicesOf(spec).map(({ name }) => name);

function readings(spec: ValueSpec, text: string): Value[] {
  const { type } = spec;
  if (type === "sum" || type === "period") return findAmounts(type, text);
  const texts = type === "date"
    ? findDates(text).flatMap(({ readings }) => readings)
    : type === "choice"
    ? choiceNames(spec).filter((name) => name.toLowerCase() === text.toLowerCase())
    : [text].filter(({ length }) => length <= MAX_TEXT_CHARS);
  return texts.map((text) => ({ type, text }));
}

/** The value that a text states. Null unless it can be read in exactly one way. */
export function parseValue(spec: ValueSpec, written: string): Value | null {
  const found = readings(spec, written.trim().replace(/\s+/g, " "));
  return new Set(found.map(({ text }) => text)).size === 1 ? found[0]! : null;
}

/** Whether a sum or a period has a further number beside it, as in "30-60 days" or "half a year". */
export function isPartOfMore({ type }: ValueSpec, written: string): boolean {
  if (type !== "sum" && type !== "period") return false;
  const rest = (type === "sum" ? SUMS : [PERIOD]).reduce((text, form) => text.replace(form, " "), plainOf(written));
  return new RegExp(String.raw`\d|\b(?:${WORD}|(?:half|third|quarter)s?\b)`, "i").test(rest);
}

/** Whether `quote` states `value`, in any usual spelling. Nothing is converted: 12 months is not 1 year. */
export function statesValue(quote: string, { spec, value }: { spec: ValueSpec; value: Value }): boolean {
  const { type, text } = value;
  if (type === "sum" || type === "period") return findAmounts(type, quote).some((found) => found.text === text);
  if (type === "date") return supportsDate(quote, text);
  const words = type === "choice" ? choicesOf(spec).find(({ name }) => name === text)!.words : [text];
  return words.some((one) => supportsName(quote, one));
}
