/**
 * Takes page numbers, running heads, footers and watermarks out from between a document's sentences. It works on the
 * text alone, because the pages on which a contract was typed are often not the pages of the file.
 */

interface Line {
  text: string;
  page: number;
  /** Its place among all the lines of its page. */
  row: number;
  /** Its place among the lines of the document that are not empty. */
  index: number;
  /** How many characters come before it. */
  offset: number;
  /** Whether an empty line or the page's edge comes before it. */
  opens: boolean;
}

/** Lines that are one piece of furniture, seen on page after page. */
interface Series {
  lines: Line[];
  /** Whether they say nothing but the page's number. */
  isNumber: boolean;
}

/** The most lines of furniture on one side of a page break. */
const MAX_LINES = 8;
const MAX_LINE_CHARS = 300;
/** More than two full pages. */
const MAX_STEP_CHARS = 14_000;
/** Numbers that follow each other more closely than this count something else. */
const MIN_PAGE_CHARS = 700;
/** A line that no space sets off from the text must be on this share of the pages. */
const MIN_JOINED_SHARE = 0.5;
const MAX_TITLE_WORDS = 10;
const ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv".split(" ");

const PAGE_NUMBER =
  /^[-–—[ ]*(?:page:? ?)?(?:[A-Z]{1,2} ?[-–] ?)?(?:\d{1,4}|[ivx]{1,4})(?: ?(?:of|\/) ?\d{1,4})?[-–—\] ]*$/i;
const NAMES_A_PAGE = /\bpage \d|(?:^| )- ?\d{1,3} ?-(?: |$)/i;
/** What recurs at the edges of pages, and yet belongs where it stands. */
const SIGNING = /^(?:by|name|title|its|date|signature)\b|^\/s\/|^\W*\*\W*$/i;
/** A claim of privilege counts for more at a document's start. */
const LEGEND = /privileg|work.product/i;
/** Words that bind somebody. No line that has one is ever left out. */
const BINDING = /\b(?:shall|must|may not|agrees?|undertakes?)\b/i;
/** What the sentences that really run along a page's edge are about. */
const NOTICE =
  /confidential (?:treatment|portion)|omitted|omission|redacted|copyright|©|privileged|work.product|rights reserved|\bpage (?:\w-)?\d|^source: /i;
const MARKED_CONFIDENTIAL = /\b(?:Confidential|CONFIDENTIAL)\b/;
const HEADING = /^(?:exhibit|schedule|annex|appendix|attachment|article|section|clause|part)\b\D{0,6}$|^\W?$/i;

function linesOf(pages: string[][]): Line[] {
  const lines: Line[] = [];
  let offset = 0;
  pages.forEach((rows, page) =>
    rows.forEach((row, i) => {
      if (row === "") return;
      const text = row.length > MAX_LINE_CHARS ? row : row.trim().replace(/\s\s+|\t/g, " ");
      lines.push({ text, page, row: i, index: lines.length, offset, opens: !rows[i - 1] });
      offset += row.length;
    })
  );
  return lines;
}

/** Each number in a line that could count pages, with the text around it. */
function countersIn(text: string): { pattern: string; value: number }[] {
  const isNumber = PAGE_NUMBER.test(text);
  const found = [...text.matchAll(isNumber ? /\d+|\b[ivx]+\b/g : /\d{1,9}/g)].slice(0, isNumber ? 1 : 12);
  return found.flatMap(({ 0: digits, index }) => {
    const [before, after] = [text.slice(0, index), text.slice(index + digits.length)];
    const value = ROMAN.indexOf(digits) + 1 || Number(digits);
    const isHeading = !isNumber && HEADING.test(before.replace(/[\d.]+$/, "")) && !/^ ?-/.test(after);
    return isHeading ? [] : [{ pattern: `${before}\n${after}`.replaceAll(" ", ""), value }];
  });
}

/**
 * Whether a paragraph reads as a sentence of the document, and not as a title, a reference or a notice. A few words
 * may be either. They are a title if they are set off from the text of most pages, and so `standsOut`.
 */
function isBody(paragraph: string, { standsOut }: { standsOut: boolean }): boolean {
  if (BINDING.test(paragraph)) return true;
  if (NOTICE.test(paragraph)) return false;
  if (/[。，]/.test(paragraph)) return true;
  const words = paragraph.split(" ");
  const plain = words.filter((word) => /^\p{Ll}+[,;.]?$/u.test(word));
  const isShort = words.length <= MAX_TITLE_WORDS && !/[.;]$/.test(paragraph);
  if (isShort) return !standsOut && /(?:^| )\p{Ll}+,?$|^\p{Ll}+ /u.test(paragraph);
  return plain.length >= Math.max(2, words.length / 2);
}

class Furniture {
  /** The series that each line of furniture is in. */
  readonly found = new Map<Line, Series>();
  readonly #minRepeats: number;
  /** The lines that are plainly furniture: notices, and what a page's number sets off from its text. */
  readonly #plain = new Set<Line>();

  constructor(readonly lines: Line[], readonly pageCount: number) {
    this.#minRepeats = pageCount === 2 || pageCount === 3 ? 2 : 3;
  }

  /** The line before (-1) or after (1) on the same page. */
  #beside(line: Line, side: number): Line | undefined {
    const other = this.lines[line.index + side];
    return other?.page === line.page ? other : undefined;
  }

  #isAtBreak(line: Line): boolean {
    return [-1, 1].map((side) => this.#beside(line, side)).some((other) => !other || this.found.has(other));
  }

  #standsApart(line: Line): number {
    return Number(line.opens) + Number(this.lines[line.index + 1]?.opens ?? true);
  }

  /** Chains of lines that differ only in a number that goes up by one. */
  #counting(candidates: Line[]): Line[][] {
    type Link = { line: Line; previous?: Link; length: number };
    const latest = new Map<string, Link>();
    const links: Link[] = [];
    const weightOf = (line: Line): number => this.#standsApart(line) + (this.#isAtBreak(line) ? 2 : 0);
    for (const line of candidates) {
      const near = (key: string): Link | undefined => {
        const link = latest.get(key);
        return link && line.offset - link.line.offset < MAX_STEP_CHARS ? link : undefined;
      };
      for (const { pattern, value } of countersIn(line.text)) {
        const previous = near(`${value - 1} ${pattern}`) ?? near(`${value - 2} ${pattern}`);
        const link = { line, previous, length: (previous?.length ?? 0) + 1 };
        const rival = near(`${value} ${pattern}`);
        if (rival && rival.length >= link.length && weightOf(rival.line) > weightOf(line)) continue;
        latest.set(`${value} ${pattern}`, link);
        links.push(link);
      }
    }
    const taken = new Set<Line>();
    return links.filter(({ length }) => length > 1).sort((a, b) => b.length - a.length).map((end) => {
      const chain: Line[] = [];
      for (let link: Link | undefined = end; link && !taken.has(link.line); link = link.previous) {
        taken.add(link.line);
        chain.push(link.line);
      }
      return chain.reverse();
    });
  }

  /** Runs of the same line, each within two pages of the last. */
  #repeating(candidates: Line[]): Line[][] {
    const runs: Line[][] = [];
    const open = new Map<string, Line[]>();
    for (const line of candidates.filter(({ text }) => !SIGNING.test(text) && !PAGE_NUMBER.test(text))) {
      const last = open.get(line.text)?.at(-1);
      if (!last || line.page - last.page > 2 || line.offset - last.offset > MAX_STEP_CHARS) {
        runs.push([]);
        open.set(line.text, runs.at(-1)!);
      }
      open.get(line.text)!.push(line);
    }
    return runs;
  }

  /** Whether lines come about once a page. */
  #isPaced(lines: Line[], minRepeats: number): boolean {
    const steps = lines.slice(1).map((line, i) => ({ line, last: lines[i]! }));
    const paced = steps.filter(({ line, last }) => line.page > last.page || line.offset - last.offset > MIN_PAGE_CHARS);
    return paced.length + 1 >= minRepeats && paced.length >= steps.length * 0.6;
  }

  #add(lines: Line[], isNumber: boolean): void {
    const series = { lines, isNumber };
    for (const line of lines) this.found.set(line, series);
  }

  /** Works inwards from the pages' edges and numbers, for as long as the next line is furniture too. */
  find(): this {
    const short = this.lines.filter(({ text }) => text.length <= MAX_LINE_CHARS);
    const numbered = short.filter((line) =>
      (PAGE_NUMBER.test(line.text) || NAMES_A_PAGE.test(line.text)) && this.#standsApart(line) > 0
    );
    const candidates = new Set(numbered);
    let before = 0;
    for (let depth = 0; depth <= MAX_LINES; depth++) {
      before = this.found.size;
      for (const line of short) if (this.#isAtBreak(line)) candidates.add(line);
      const sorted = short.filter((line) => candidates.has(line));
      for (const chain of this.#counting(sorted).filter(({ length }) => length > 1)) {
        const isNumber = PAGE_NUMBER.test(chain[0]!.text);
        const isSure = isNumber && chain.every((line) => this.#isAtBreak(line));
        if (this.#isPaced(chain, isSure ? 2 : this.#minRepeats)) this.#add(chain, isNumber);
      }
      for (const run of this.#repeating(sorted)) if (this.#isPaced(run, this.#minRepeats)) this.#add(run, false);
      for (const line of sorted.filter(({ text }) => PAGE_NUMBER.test(text))) {
        const isOwnNumber = this.pageCount > 1 && countersIn(line.text)[0]?.value === line.page + 1;
        if (isOwnNumber && this.#standsApart(line) === 2 && this.#isAtBreak(line)) this.#add([line], true);
      }
      if (this.found.size === before) break;
    }
    this.#spareText(new Set([...this.found.keys()].slice(before)));
    this.#spareForms();
    return this;
  }

  /** Pages of a form repeat each other too, but as far in as `deepest`, or as part of a paragraph that goes on. */
  #spareText(deepest: Set<Line>): void {
    const blocks: Line[][] = [];
    for (const line of this.lines.filter((line) => this.found.has(line))) {
      if (this.found.has(this.#beside(line, -1)!)) blocks.at(-1)!.push(line);
      else blocks.push([line]);
    }
    for (const block of blocks) {
      const isLong = block.some((line) => deepest.has(line)) ||
        !(this.#beside(block[0]!, -1) ?? this.#beside(block.at(-1)!, 1));
      let opened = 0;
      const paragraphs = block.map(({ opens }) => opened += Number(opens));
      const isJoined = (i: number): boolean =>
        paragraphs[i] === 0 || (paragraphs[i] === paragraphs.at(-1) && this.#beside(block.at(-1)!, 1)?.opens === false);
      const endsSentence = !block[0]!.opens && /^\p{Ll}/u.test(block[0]!.text);
      const textOf = (number: number): string =>
        block.filter((_, i) => paragraphs[i] === number).map(({ text }) => text).join(" ");
      const numberAt = block.findIndex((line) => this.found.get(line)?.isNumber);
      const [isHead, isFoot] = [!this.#beside(block[0]!, -1), !this.#beside(block.at(-1)!, 1)];
      block.forEach((line, i) => {
        const paragraph = textOf(paragraphs[i]!);
        const isBeyondNumber = numberAt >= 0 && (i < numberAt ? isHead : isFoot);
        if (isBeyondNumber || NOTICE.test(paragraph) || MARKED_CONFIDENTIAL.test(paragraph)) this.#plain.add(line);
        const { lines, isNumber } = this.found.get(line)!;
        const isRare = lines.length < Math.max(3, this.pageCount * MIN_JOINED_SHARE);
        const standsOut = !isJoined(i) && lines.length > this.pageCount * MIN_JOINED_SHARE;
        const isText = isLong || isBody(paragraph, { standsOut }) || (isJoined(i) && (isRare || endsSentence));
        if (!isNumber && isText) this.found.delete(line);
      });
    }
  }

  /**
   * A running line sooner or later comes in the middle of a sentence. One that never does may be the heading or a term
   * of each of several forms, and is in no quote's way.
   */
  #spareForms(): void {
    const interrupts = (line: Line): boolean => {
      const [before, after] = [this.#textNear(line, -1), this.#textNear(line, 1)];
      if (!before || !after || /[.!?。]["”')]?$/.test(before.text)) return false;
      return /^[\p{Ll}\p{Lo}]/u.test(after.text) || /(?:,|\b(?:the|an?|of|and|or|to|in|by|for|any))$/.test(before.text);
    };
    const isForm = ([series, lines]: [Series, [Line, Series][]]): boolean =>
      !series.isNumber &&
      !lines.some(([line]) => this.#plain.has(line) || NAMES_A_PAGE.test(line.text) || interrupts(line));
    const forms = [...Map.groupBy(this.found, ([, series]) => series)].filter(isForm);
    for (const [line] of forms.flatMap(([, lines]) => lines)) this.found.delete(line);
  }

  #textNear(line: Line, side: number): Line | undefined {
    let other = this.lines[line.index + side];
    while (other && this.found.has(other)) other = this.lines[other.index + side];
    return other;
  }

  /** The one line of a series that stays: a head where it starts, a footer where it ends, and neither in a sentence. */
  keptOf(series: Series): Line | undefined {
    const lines = series.lines.filter((line) => this.found.get(line) === series);
    const isBetweenSentences = (line: Line): boolean => {
      const [before, after] = [this.#textNear(line, -1), this.#textNear(line, 1)];
      return !before || !after || (!/^\p{Ll}|^\(/u.test(after.text) && !/[,;:]$|\b\p{Ll}+$/u.test(before.text));
    };
    const [first, last] = [lines[0]!, lines.at(-1)!];
    if (series.isNumber || !first) return undefined;
    if (!this.#textNear(first, -1) || LEGEND.test(first.text)) return first;
    const isFooter = this.#textNear(last, 1)?.page !== last.page;
    return (isFooter ? lines.findLast(isBetweenSentences) : lines.find(isBetweenSentences)) ?? last;
  }
}

/** Tidy pages without their numbers, and with each running line only once, since it may be a legend that matters. */
export function withoutFurniture(pages: string[]): string[] {
  const rows = pages.map((page) => page.split("\n"));
  const furniture = new Furniture(linesOf(rows), pages.length).find();
  const kept = new Set([...new Set(furniture.found.values())].map((series) => furniture.keptOf(series)));
  for (const line of furniture.found.keys()) if (!kept.has(line)) rows[line.page]![line.row] = "";
  return rows.map((page) => page.join("\n"));
}
