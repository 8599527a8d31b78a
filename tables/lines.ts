/** Which lines one text has and another lacks, whatever their order, their line ends or a byte order mark. */

import { concat, Scratch, toBytes } from "../lib/base/bytes.ts";
import { unfinished } from "../lib/base/errors.ts";
import { Spool } from "../lib/base/spool.ts";
import { isUtf8 } from "./cursor.ts";

/** A file with a longer line is not text that anyone reads by the line. */
const MAX_LINE_BYTES = 1024 * 1024;
/** This many lines take about 150 MB to count. More are counted in several rounds. */
const LINES_PER_ROUND = 11_000_000;
const [LF, CR, QUOTE] = [0x0a, 0x0d, 0x22];
/** Text has no such byte of its own. */
const HIDDEN_BREAK = 0;
const HASH_BYTES = 8;
const hashRoom = new Scratch();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const windows1252 = new TextDecoder("windows-1252");

/** A file that can be read more than once. A chunk is valid only until the next one is asked for. */
export type Rereadable = () => Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** A line that only one of two texts has, or has more often. */
export interface ChangedLine {
  change: "removed" | "added";
  /** Its number in its own text, from 1. */
  line: number;
  text: string;
}

/**
 * The lines that differ, in batches. Null if either file is not text, or has a line of over a megabyte. If the files
 * are tables that `hasRecords`, a line break inside a quoted cell does not end a line.
 */
export async function changedLines(
  before: Rereadable,
  after: Rereadable,
  { linesPerRound = LINES_PER_ROUND, hasRecords = false } = {},
): Promise<AsyncIterable<ChangedLine[]> | null> {
  const sides: Side[] = [];
  for (const [file, sign, change] of [[before, 1, "removed"], [after, -1, "added"]] as const) {
    const { count, hasQuotes } = await countLines(file);
    if (count === Infinity) return null;
    const text = hasRecords && hasQuotes ? () => withBreaksHidden(blocksOf(file)) : () => blocksOf(file);
    sides.push({ text, sign, change, count, marks: new Uint8Array(Math.ceil(count / 8)) });
  }
  await markSurplus(sides, linesPerRound);
  return (async function* (): AsyncGenerator<ChangedLine[]> {
    for (const side of sides) yield* markedLines(side);
  })();
}

/** One of the two texts. */
interface Side {
  /** Its blocks of whole lines. */
  text: () => AsyncIterable<Uint8Array>;
  sign: 1 | -1;
  change: ChangedLine["change"];
  /** It has at most this many lines. */
  count: number;
  /** A bit for each line, which is set if the other text lacks it. */
  marks: Uint8Array;
}

/** Hashes each text once. The rounds then read only the hashes. */
async function markSurplus(sides: Side[], linesPerRound: number): Promise<void> {
  const total = sides.reduce((sum, { count }) => sum + count, 0);
  const rounds = Math.ceil(total / linesPerRound);
  const [tally, seeds] = [new Tally(total / rounds), crypto.getRandomValues(new Int32Array(2))];
  const spools: Spool[] = [];
  try {
    for (const { text, count } of sides) {
      const spool = new Spool(count * HASH_BYTES);
      spools.push(spool);
      for await (const block of text()) {
        const hashes = hashLines(block, seeds);
        if (spool.sizeBytes + hashes.length > count * HASH_BYTES) throw changedMeanwhile();
        spool.write(hashes);
      }
    }
    for (let round = 0; round < rounds; round++) {
      tally.start({ round, rounds });
      sides.forEach(({ sign }, i) => tally.scan(spools[i]!, (slot) => tally.add(slot, sign)));
      sides.forEach(({ sign, marks }, i) => {
        if (!tally.hasSurplus(sign)) return;
        tally.scan(spools[i]!, (slot, line) => tally.take(slot, sign) && (marks[line >>> 3]! |= 1 << (line & 7)));
      });
    }
  } finally {
    for (const spool of spools) spool.close();
  }
}

async function* markedLines({ text, change, marks }: Side): AsyncGenerator<ChangedLine[]> {
  const last = 8 * (marks.findLastIndex(Boolean) + 1);
  let [line, hidden] = [0, 0];
  for await (const block of last > 0 ? text() : []) {
    const found: ChangedLine[] = [];
    for (let start = 0, end; start < block.length; start = afterLineEnd(block, end)) {
      const hiddenBefore = hidden;
      for (end = start; end < block.length && !isLineEnd(block[end]!); end++) if (block[end] === HIDDEN_BREAK) hidden++;
      const isMarked = marks[line >>> 3]! & 1 << (line & 7);
      line++;
      if (isMarked) found.push({ change, line: line + hiddenBefore, text: textOf(block.subarray(start, end)) });
    }
    if (found.length > 0) yield found;
    if (line >= last) return;
  }
}

/** Bytes that are not UTF-8 are shown as Windows-1252, in which no two of them look the same. */
const textOf = (line: Uint8Array): string => (isUtf8(line) ? decoder : windows1252).decode(line).replaceAll("\0", "\n");

const isCellEdge = (byte: number): boolean =>
  isLineEnd(byte) || byte === 0x2c || byte === 0x3b || byte === 0x09 || byte === 0x7c;

/**
 * The same blocks, with {@link HIDDEN_BREAK} for each line break inside a quoted cell. It needs no dialect: a cell is
 * quoted if a quote follows any of the usual separators. A quote that is not closed within the limit of a line is text.
 */
async function* withBreaksHidden(blocks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let rest: Uint8Array = new Uint8Array(0);
  for await (const more of blocks) {
    const block = concat([rest, more]);
    let [kept, lineStart, lineAt] = [0, 0, 0];
    const hidden = new Uint8Array(block.length);
    let at = 0;
    while (at < block.length) {
      const byte = hidden[kept++] = block[at++]!;
      if (isLineEnd(byte)) {
        lineStart = kept;
        lineAt = at;
      }
      if (byte !== QUOTE || (at > 1 && !isCellEdge(block[at - 2]!))) continue;
      let close = at;
      while (close < block.length && (block[close] !== QUOTE || block[++close] === QUOTE)) close++;
      if (close - at > MAX_LINE_BYTES) continue;
      if (close >= block.length && (close === at || block[close - 1] !== QUOTE)) at = Infinity;
      for (; at < close; at++) {
        if (block[at] !== CR || block[at + 1] !== LF) {
          hidden[kept++] = isLineEnd(block[at]!) ? HIDDEN_BREAK : block[at]!;
        }
      }
    }
    const isCut = at === Infinity;
    yield hidden.subarray(0, isCut ? lineStart : kept);
    rest = block.subarray(isCut ? lineAt : block.length);
  }
  yield rest;
}

const isLineEnd = (byte: number): boolean => byte <= CR && (byte === LF || byte === CR);
const afterLineEnd = (block: Uint8Array, at: number): number => at + (block[at] === CR && block[at + 1] === LF ? 2 : 1);
const changedMeanwhile = (): Error => unfinished("Cannot compare the lines: a file changed while it was being read");

/**
 * A 64-bit hash of each line of a block, in two halves of which the first is odd. The seeds are random, so that no file
 * can be made to collide. The result is valid until the next call.
 */
function hashLines(block: Uint8Array, seeds: Int32Array): Uint8Array {
  const room = hashRoom.take(HASH_BYTES * block.length);
  const halves = new Int32Array(room.buffer, 0, 2 * block.length);
  let count = 0;
  for (let at = 0; at < block.length; at = afterLineEnd(block, at)) {
    let a = seeds[0]!, b = seeds[1]!;
    for (; at < block.length; at++) {
      const byte = block[at]!;
      if (isLineEnd(byte)) break;
      a = Math.imul(a ^ byte, 0x9e3779b1);
      a ^= a >>> 15;
      b = Math.imul(b ^ byte, 0x85ebca6b);
      b ^= b >>> 13;
    }
    halves[count++] = a | 1;
    halves[count++] = b;
  }
  return room.subarray(0, 4 * count);
}

/** At least as many as there are lines, or infinitely many if the file is not text. */
async function countLines(text: Rereadable): Promise<{ count: number; hasQuotes: boolean }> {
  const found = { count: 1, hasQuotes: false };
  for await (const block of blocksOf(text)) {
    found.count += block.length > 2 * MAX_LINE_BYTES ? Infinity : lineEndsIn(block);
    found.hasQuotes ||= block.includes(QUOTE);
    if (found.count === Infinity) break;
  }
  return found;
}

function lineEndsIn(block: Uint8Array): number {
  let [count, start] = [0, 0];
  for (let at = 0; at < block.length; at++) {
    const byte = block[at]!;
    if (byte > CR) continue;
    if (byte === 0 || at - start > MAX_LINE_BYTES) return Infinity;
    if (byte === LF || (byte === CR && block[at + 1] !== LF)) [count, start] = [count + 1, at + 1];
  }
  return block.length - start > MAX_LINE_BYTES ? Infinity : count;
}

/** A text in blocks of whole lines, as UTF-8 if it is marked as UTF-16, and without its byte order mark. */
async function* blocksOf(text: Rereadable): AsyncGenerator<Uint8Array> {
  let rest: Uint8Array = new Uint8Array(0);
  let wide: TextDecoder | null | undefined;
  for await (let chunk of text()) {
    if (wide === undefined) {
      const mark = chunk.subarray(0, 2).join();
      wide = mark === "255,254" ? new TextDecoder("utf-16le") : mark === "254,255" ? new TextDecoder("utf-16be") : null;
      if (mark === "239,187" && chunk[2] === 191) chunk = chunk.subarray(3);
    }
    const block = concat([rest, wide ? toBytes(wide.decode(chunk, { stream: true })) : chunk]);
    // A carriage return at the very end may be half of a line end.
    const end = block.length > 2 * MAX_LINE_BYTES
      ? block.length
      : block.lastIndexOf(LF) + 1 || block.subarray(0, -1).lastIndexOf(CR) + 1;
    yield block.subarray(0, end);
    rest = block.subarray(end);
  }
  yield rest;
}

/** Counts lines by their hashes. */
class Tally {
  /** Three numbers for each slot: the two halves of a hash, of which the first is odd, and the count. */
  #table: Int32Array;
  #share = { round: 0, rounds: 1 };

  constructor(lines: number) {
    this.#table = new Int32Array(3 * Math.ceil(lines * 1.15 + 1000));
  }

  /** Forgets everything, and from now on counts only one round's share of all possible lines. */
  start(share: { round: number; rounds: number }): void {
    this.#share = share;
    if (share.round > 0) this.#table.fill(0);
  }

  /** Visits each line of this round, with its slot and its number from 0. */
  scan(hashes: Spool, visit: (slot: number, line: number) => unknown): void {
    const { round, rounds } = this.#share;
    let line = 0;
    for (const { buffer, byteOffset, length } of hashes.chunks()) {
      const halves = new Int32Array(buffer, byteOffset, length / 4);
      for (let at = 0; at < halves.length; at += 2) {
        if ((halves[at]! >>> 1) % rounds === round) visit(this.#slotOf(halves[at]!, halves[at + 1]!), line);
        line++;
      }
    }
  }

  add(slot: number, sign: number): void {
    this.#table[slot + 2]! += sign;
  }

  /** Whether the side with this sign has the line more often. If so, once fewer from now on. */
  take(slot: number, sign: number): boolean {
    const isSurplus = this.#table[slot + 2]! * sign > 0;
    if (isSurplus) this.add(slot, -sign);
    return isSurplus;
  }

  /** Whether the side with this sign has any line more often. */
  hasSurplus(sign: number): boolean {
    for (let at = 2; at < this.#table.length; at += 3) if (this.#table[at]! * sign > 0) return true;
    return false;
  }

  #slotOf(a: number, b: number): number {
    const table = this.#table;
    let slot = 3 * ((b >>> 1) % (table.length / 3));
    for (let tries = 0; table[slot] !== 0 && (table[slot] !== a || table[slot + 1] !== b); tries += 3) {
      if (tries === table.length) throw new Error("The table of lines is full");
      slot = slot + 3 === table.length ? 0 : slot + 3;
    }
    table[slot] = a;
    table[slot + 1] = b;
    return slot;
  }
}
