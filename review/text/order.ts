/**
 * Puts a page's words in the order in which a person reads them: down the page, and along each line. Where text stands
 * side by side, it is columns or cells, read one after the other, or else it is rows. The order in which the words were
 * drawn only helps to tell which.
 */

import { RIGHT_TO_LEFT, withRightToLeftMended } from "./right_to_left.ts";

/** A word or a part of one. Its place is in points, as seen with the page turned so that the word is upright. */
export interface Word {
  text: string;
  left: number;
  right: number;
  /** The height of its baseline, growing upwards. */
  base: number;
  /** The size of its type. */
  size: number;
  /** Whether a space was drawn before it. */
  spaced: boolean;
  /** How far its line is turned anticlockwise, in whole degrees. */
  angle: number;
  /** Set if it was filled in or stamped on afterwards, and so belongs to the line on which it lies. */
  added?: boolean;
}

/** Words that follow each other closely on one line. */
interface Phrase {
  words: Word[];
  left: number;
  right: number;
  base: number;
  size: number;
  /** Its place in the order of drawing. */
  drawn: number;
}

/** The phrases of one line, from left to right. */
type Row = Phrase[];

// Distances are in sizes of the type.
const SAME_LINE = 0.5;
const WORD_GAP = 0.15;
const MIN_GUTTER = 0.3;
const CELL_GAP = 2;
const PARAGRAPH_STEP = 1.67;
/** Nothing that stands side by side goes on across a step as long as this. */
const SECTION_STEP = 3.3;
/** In widths of a character, so that two typewritten spaces do not end a phrase. */
const PHRASE_GAP = 2.3;
/** How many rows a cell or a column may have before its neighbour starts. */
const MAX_LEAD_ROWS = 12;
const MAX_GUTTERS = 12;
const MAX_DEPTH = 12;
const MIN_PROSE_CHARS = 20;
/** Type this many times the usual size is a watermark, if it lies over other text. */
const WATERMARK_SCALE = 2.2;

const LIST_MARK =
  /^(?:\(?(?:\d{1,3}(?:\. ?\d{1,3})*|[a-z]{1,2}|[ivxl]{1,6})[.)]|\d{1,3}(?:\.\d{1,3})+|[^\p{L}\p{N}])$/iu;
const EAST_ASIAN = /^[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]$/u;

/** The middle one of some numbers, or 0 if there are none. */
export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

const onOneLine = (a: Phrase | Word, b: Phrase | Word): boolean =>
  Math.abs(a.base - b.base) <= Math.max(a.size, b.size) * SAME_LINE;
const charsOf = (words: Word[]): number => words.reduce((sum, { text }) => sum + text.length, 0);
const share = <T>(items: T[], test: (item: T) => boolean): number => items.filter(test).length / items.length;

function textOf({ words }: Phrase): string {
  let text = "";
  words.forEach((word, i) => {
    const last = words[i - 1];
    const gap = last ? Math.min(Math.abs(word.left - last.right), Math.abs(last.left - word.right)) / word.size : 0;
    const isApart = last && (word.spaced || word.added !== last.added || gap > (word.angle % 90 === 0 ? WORD_GAP : 1));
    text += isApart ? ` ${word.text}` : word.text;
  });
  return text;
}

function phrasesOf(words: Word[]): Phrase[] {
  const phrases: Phrase[] = [];
  let phrase: Phrase | undefined;
  let isRightToLeft = false;
  for (const word of words) {
    const last = phrase?.words.at(-1);
    isRightToLeft ||= RIGHT_TO_LEFT.test(word.text);
    if (phrase && last && onOneLine(last, word) && word.added === last.added) {
      const charWidth = (last.right - last.left + word.right - word.left) / (last.text.length + word.text.length);
      const maxGap = Math.max(word.size, Math.min(charWidth, word.size * 0.65) * PHRASE_GAP);
      if (isRightToLeft || (word.left - last.right <= maxGap && word.left >= last.left)) {
        phrase.words.push(word);
        phrase.left = Math.min(phrase.left, word.left);
        phrase.right = Math.max(phrase.right, word.right);
        // A raised or lowered mark does not say where the line is.
        if (word.size > phrase.size * 1.2) Object.assign(phrase, { base: word.base, size: word.size });
        continue;
      }
    }
    const { left, right, base, size } = word;
    phrases.push(phrase = { words: [word], left, right, base, size, drawn: phrases.length });
    isRightToLeft = RIGHT_TO_LEFT.test(word.text);
  }
  return phrases;
}

/** A line may be drawn twice, to make it bold or in two clipped halves, and one copy may lack letters. */
function withoutEchoes(words: Word[]): Word[] {
  const kept: Word[] = [];
  for (const word of words) {
    const last = kept.at(-1);
    const [short, long] = last && last.text.length < word.text.length ? [last, word] : [word, last];
    const shared = last ? Math.min(last.right, word.right) - word.left : 0;
    const isEcho = long?.text.includes(short.text) && long.added === short.added &&
      shared > (short.right - short.left) * 0.7;
    if (isEcho) kept[kept.length - 1] = long!;
    else kept.push(word);
  }
  return kept;
}

/** One phrase from two of a line. A blank of underscores gives way to what was written on it. */
function merged(a: Phrase, b: Phrase): Phrase {
  // Two cells may touch, but only a lone letter or sign is drawn apart from the rest of its word.
  const spaced = b.words[0]!.spaced || Math.min(a.words.length, b.words.length) > 1;
  const all = [...a.words, { ...b.words[0]!, spaced }, ...b.words.slice(1)];
  const main = charsOf(a.words) > charsOf(b.words) ? a : b;
  const phrase = { ...main, words: all, left: a.left, right: Math.max(a.right, b.right) };
  if (b.left >= a.right) return phrase;
  const isBlank = ({ text }: Word): boolean => text.startsWith("_");
  const isFilled = (blank: Word): boolean =>
    all.some((word) => !isBlank(word) && Math.min(word.right, blank.right) - Math.max(word.left, blank.left) > 2);
  const words = all.filter((word) => !isBlank(word) || !isFilled(word)).sort((x, y) => x.left - y.left);
  return { ...phrase, words: withoutEchoes(words) };
}

function rowsOf(phrases: Phrase[]): Row[] {
  const rows: Row[] = [];
  let lead: Phrase | undefined;
  for (const phrase of phrases.toSorted((a, b) => b.base - a.base)) {
    // A value may float a little above its line, and a large letter must not draw two lines together.
    const reach = lead ? Math.min(Math.max(lead.size, phrase.size) * SAME_LINE, lead.size, phrase.size) : 0;
    const isAdded = lead?.words[0]?.added || phrase.words[0]!.added;
    if (lead && lead.base - phrase.base <= reach * (isAdded ? 1.3 : 1)) rows.at(-1)!.push(phrase);
    else rows.push([lead = phrase]);
  }
  return rows.map((row) =>
    row.sort((a, b) => a.left - b.left).reduce<Row>((joined, phrase) => {
      const last = joined.at(-1);
      const gap = last ? (phrase.left - last.right) / phrase.size : Infinity;
      const isMarked = gap < 8 && last!.words.length < 8 && LIST_MARK.test(textOf(last!));
      joined.push(gap < MIN_GUTTER || isMarked ? merged(joined.pop()!, phrase) : phrase);
      return joined;
    }, [])
  );
}

type Span = { left: number; right: number };

/** The stretches of the page's width that `spans` and `row` take up, with gutters between them. */
function withRow(spans: Span[], row: Row): Span[] {
  const taken: Span[] = [];
  for (const { left, right } of [...spans, ...row].sort((a, b) => a.left - b.left)) {
    const last = taken.at(-1);
    if (last && left - last.right < row[0]!.size * MIN_GUTTER) last.right = Math.max(last.right, right);
    else taken.push({ left, right });
  }
  return taken;
}

const stepOf = (above: Row, below: Row): number =>
  (above[0]!.base - below[0]!.base) / Math.max(above[0]!.size, below[0]!.size);

/** The rows from `start` on that a gutter runs through, and the middle of each such gutter, widest first. */
function bandAt(rows: Row[], start: number): { band: Row[]; gutters: number[] } {
  let spans: Span[] = [];
  let end = start;
  for (; end < rows.length; end++) {
    if (end > start && stepOf(rows[end - 1]!, rows[end]!) > SECTION_STEP) break;
    const next = withRow(spans, rows[end]!);
    if (next.length === 1 && (spans.length > 1 || end - start > MAX_LEAD_ROWS)) break;
    spans = next;
  }
  const gaps = spans.slice(1).map(({ left }, i) => ({ at: left, width: left - spans[i]!.right }));
  const gutters = gaps.sort((a, b) => b.width - a.width).slice(0, MAX_GUTTERS).map(({ at, width }) => at - width / 2);
  return { band: rows.slice(start, gutters.length > 0 ? end : start + 1), gutters };
}

function sidesOf(rows: Row[], gutter: number): [Phrase[], Phrase[]] {
  const phrases = rows.flat();
  return [phrases.filter(({ left }) => left < gutter), phrases.filter(({ left }) => left >= gutter)];
}

const firstDrawn = (phrases: Phrase[]): number => phrases.reduce((least, p) => Math.min(least, p.drawn), Infinity);
const lastDrawn = (phrases: Phrase[]): number => phrases.reduce((most, p) => Math.max(most, p.drawn), -1);

/** Cuts a band between the rows of a table: wherever nothing below was drawn as part of what is above. */
function tiersOf(band: Row[]): Row[][] {
  const tiers: Row[][] = [];
  let start = 0;
  let [first, last, left, right] = [Infinity, -1, Infinity, -Infinity];
  band.forEach((row, i) => {
    [first, last] = [Math.min(first, firstDrawn(row)), Math.max(last, lastDrawn(row))];
    [left, right] = [Math.min(left, row[0]!.left), Math.max(right, row.at(-1)!.right)];
    // What was drawn earlier is a cell if it stands to one side, and is other text if it stands beneath.
    const belongs = (phrase: Phrase): boolean =>
      phrase.drawn < last && (phrase.drawn > first || phrase.right < left || phrase.left > right);
    if (band.some((below, j) => j > i && below.some(belongs))) return;
    tiers.push(band.slice(start, i + 1));
    [start, first, last, left, right] = [i + 1, Infinity, -1, Infinity, -Infinity];
  });
  return tiers;
}

/** Whether each side was drawn in one go, and says something without the other, as labels and figures do not. */
function areCells([left, right]: [Phrase[], Phrase[]]): boolean {
  const leans = (side: Phrase[]): boolean =>
    share(side, (phrase) => phrase.words[0]!.added || !/\p{L}{2}.*[^:]$|^\p{L}{2}$/u.test(textOf(phrase))) > 0.6;
  const isLeftFirst = lastDrawn(left) < firstDrawn(right);
  if (left.length === 0 || right.length === 0 || !(isLeftFirst || lastDrawn(right) < firstDrawn(left))) return false;
  if (leans(left) && (left.length > 1 || !isLeftFirst)) return false;
  return !(leans(right) && (right.length > 1 || right[0]!.words[0]!.added));
}

/** Whether both sides are running text in columns of about one width. */
function areColumns(sides: [Phrase[], Phrase[]]): boolean {
  const [left, right] = sides;
  const widths = sides.map((side) => median(side.map((phrase) => phrase.right - phrase.left)));
  const runsOn = (side: Phrase[]): boolean => {
    const texts = side.map(textOf);
    return side.length > 1 && median(texts.map(({ length }) => length)) >= MIN_PROSE_CHARS &&
      share(texts.slice(1), (text) => /^[\p{Ll}\p{Lo}]/u.test(text)) >= 0.3;
  };
  if (!sides.every(runsOn) || Math.min(...widths) < Math.max(...widths) * 0.6) return false;
  // A few wide spaces of justified text may fall in line by chance.
  const gutter = Math.min(...right.map((phrase) => phrase.left)) - Math.max(...left.map((phrase) => phrase.right));
  return Math.min(left.length, right.length) > 5 || gutter > left[0]!.size * 1.5;
}

function arrangeBand({ band, gutters }: ReturnType<typeof bandAt>, depth: number): Phrase[] {
  const inTurn = (sides: Phrase[][]): Phrase[] => {
    const startsRight = share(sides.flat(), ({ words }) => RIGHT_TO_LEFT.test(words[0]!.text)) > 0.7;
    return (startsRight ? sides.toReversed() : sides).flatMap((side) => arrange(rowsOf(side), depth + 1));
  };
  const tiers = tiersOf(band);
  const cells = tiers.map((tier) =>
    tier.length > 1 ? gutters.map((gutter) => sidesOf(tier, gutter)).find(areCells) : undefined
  );
  // Pair after pair of cells is a table, however much they look like columns.
  if (cells.filter(Boolean).length < 2) {
    // A footer lies under both columns.
    const last = band.at(-1)!;
    const hasFooter = stepOf(band.at(-2)!, last) > CELL_GAP && last.every((p) => textOf(p).split(" ").length < 6);
    const body = hasFooter ? band.slice(0, -1) : band;
    const columns = gutters.map((gutter) => sidesOf(body, gutter)).find(areColumns);
    if (columns) return [...inTurn(columns), ...hasFooter ? last : []];
  }
  return tiers.flatMap((tier, i) =>
    cells[i] ? inTurn(cells[i]) : tiers.length > 1 ? arrange(tier, depth + 1) : tier.flat()
  );
}

function arrange(rows: Row[], depth = 0): Phrase[] {
  const ordered: Phrase[][] = [];
  for (let start = 0; start < rows.length;) {
    const found = bandAt(rows, start);
    ordered.push(found.band.length > 1 && depth < MAX_DEPTH ? arrangeBand(found, depth) : found.band.flat());
    start += found.band.length;
  }
  return ordered.flat();
}

function separator(last: Phrase, next: Phrase): string {
  if (onOneLine(last, next) && next.left >= last.right) {
    return next.left - last.right > next.size * CELL_GAP ? "\t" : " ";
  }
  return last.base - next.base > Math.max(last.size, next.size) * PARAGRAPH_STEP ? "\n\n" : "\n";
}

const joined = (phrases: Phrase[]): string =>
  phrases.map((phrase, i) => (i > 0 ? separator(phrases[i - 1]!, phrase) : "") + textOf(phrase)).join("");

/** A large first letter drops through several lines, and belongs to the top one. */
function raised(letter: Word, words: Word[]): Word {
  if (!/^\p{Lu}$/u.test(letter.text)) return letter;
  const beside = words.filter(({ left, base, size }) =>
    size < letter.size / 2 && Math.abs(left - letter.right) < size && base > letter.base - size &&
    base < letter.base + letter.size * 0.7
  );
  const [top] = beside.sort((a, b) => b.base - a.base);
  const isAlone = !words.some((word) => word !== letter && word.size === letter.size && word.base === letter.base);
  return top && isAlone ? { ...letter, right: top.left, base: top.base, size: top.size } : letter;
}

/** The text of words that all lie at one angle: the body, and then any large type that is printed across it. */
function textsOf(words: Word[]): string[] {
  const usual = median(words.map(({ size }) => size));
  const phrases = phrasesOf(words.map((word) => word.size > usual * WATERMARK_SCALE ? raised(word, words) : word));
  // Chinese and Japanese may run down the page, and are then drawn in the order of reading.
  if (share(phrases, (p) => p.words.length === 1 && EAST_ASIAN.test(p.words[0]!.text)) > 0.7) {
    return [words.map(({ text }) => text).join("")];
  }
  const isWatermark = (mark: Phrase): boolean =>
    mark.size > usual * WATERMARK_SCALE && charsOf(mark.words) > 2 &&
    phrases.some(({ left, right, base, size }) =>
      size <= usual * WATERMARK_SCALE && left < mark.right && right > mark.left &&
      base > mark.base - size && base < mark.base + mark.size * 0.7
    );
  const marks = new Set(phrases.filter(isWatermark));
  return [joined(arrange(rowsOf(phrases.filter((phrase) => !marks.has(phrase))))), joined([...marks])];
}

/** A page's text, from its words in the order of drawing. Watermarks and text at other angles follow the body. */
export function inReadingOrder(words: Word[]): string {
  const byAngle = new Map<number, Word[]>();
  for (const word of withRightToLeftMended(words)) {
    byAngle.get(word.angle)?.push(word) ?? byAngle.set(word.angle, [word]);
  }
  const weightOf = (group: Word[]): number => group[0]!.angle % 90 === 0 ? charsOf(group) : 0;
  return [...byAngle.values()].sort((a, b) => weightOf(b) - weightOf(a)).flatMap(textsOf).filter(Boolean).join("\n\n");
}
