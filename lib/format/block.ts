/**
 * The long sorted lists of the Inventory (a root's products and tombstones, a leaf's editions), held as their stored
 * bytes. A version changes a few members of thousands, so members are found by bisection, changes by comparing bytes,
 * and the next version is made by splicing. Only members that differ are ever parsed.
 *
 * A block is its members with commas between them. A member is a line break and four spaces, then text that ends with
 * the only closing brace at that indent. JSON strings cannot hold a line break, so that brace is unambiguous.
 */

import { present } from "../base/assert.ts";
import { damaged } from "../base/errors.ts";
import { allocate, commonPrefix, hasAt, Scratch, sizeOf, toBytes, toText, writeText } from "../base/bytes.ts";
import { byCodePoint } from "./json.ts";

const INDENT = "\n    ";
const END = `${INDENT}}`;
const INDENT_BYTES = toBytes(INDENT);
const LINE_FEED = 0x0a;
const SPACE = 0x20;
const BRACE = 0x7d;
const COMMA = 0x2c;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
/** A block is decoded this much at a time, since the garbage collector frees short strings more cheaply. */
const DECODE_BYTES = 60 * 1024;

/** Separates the parts of a key that has two. It sorts before every other character. */
export const KEY_SEPARATOR = "\0";

/** What a kind of block holds. */
export interface MemberKind<T> {
  /** The document's field that holds the block. */
  field: string;
  /** That field's text when the block is empty. */
  empty: "{}" | "[]";
  /** What a member's text usually starts with, up to the first character of its key. */
  keyPrefix: string;
  /** Parses and checks one member. */
  parse(text: string): T;
  /** Parses a member that has been checked before, if that can be done faster. */
  reparse?(text: string): T;
  /** A sticky pattern for the usual member, and its value or null. A block of those needs no JSON parser. */
  plain?: { pattern: RegExp; valueOf(match: RegExpExecArray): T | null };
  keyOf(value: T): string;
  /** The text that StatCat's encoder gives `value`. */
  render(value: T): string;
}

/** One member of a block. */
export interface Member<T> {
  key: string;
  text: string;
  value: T;
}

/** A member that differs between two blocks. It is absent from one of them if that side is null. */
export interface Difference<T> {
  before: Member<T> | null;
  after: Member<T> | null;
}

/** The member that a difference is about: as it is now, or as it was if it has been removed. */
export const memberOf = <T>({ before, after }: Difference<T>): Member<T> => present(after ?? before, "a member");

/** Makes a list of differences on the first call, and gives it again later. Most readers of a root never need it. */
export type Differences<T> = () => Difference<T>[];

/** Sets the member with this key, or removes it if `text` is null. */
export interface Edit<T = unknown> {
  key: string;
  text: string | null;
  /** Sees the member that is there now, which saves looking it up twice. It may throw, and must not edit a block. */
  check?(old: Member<T> | null): void;
}

/** Parses and checks the text of one member. */
export function toMember<T>(kind: MemberKind<T>, text: string): Member<T> {
  if (text.indexOf(END) !== text.length - END.length) {
    throw damaged(`a member of "${kind.field}" is not laid out as one`);
  }
  const value = parseMember(kind, text);
  const key = kind.keyOf(value);
  if (text.startsWith(kind.keyPrefix)) {
    // Bisection reads the key from the bytes, so that must be the key that the parser saw.
    const written = text.slice(kind.keyPrefix.length, text.indexOf('"', kind.keyPrefix.length));
    if (written !== key && !written.includes("\\") && !key.startsWith(written + KEY_SEPARATOR)) {
      throw damaged(`a member of "${kind.field}" has two ids`);
    }
  }
  return { key, text, value };
}

function parseMember<T>(kind: MemberKind<T>, text: string): T {
  return plainAt(kind, { text, at: 0 })?.value ?? kind.parse(text);
}

function plainAt<T>({ plain, keyOf }: MemberKind<T>, { text, at }: { text: string; at: number }): Member<T> | null {
  if (!plain) return null;
  plain.pattern.lastIndex = at;
  const match = plain.pattern.exec(text);
  const value = match && plain.valueOf(match);
  return match && value && { key: keyOf(value), text: match[0], value };
}

/**
 * Reads a whole block with its kind's `plain` pattern, passes each member to `take`, and returns the block's size. It
 * gives up, with null, at a member that does not match or is out of order. The caller then parses them one by one.
 */
function readPlain<T>(kind: MemberKind<T>, bytes: Uint8Array, take?: (member: Member<T>) => void): number | null {
  if (!kind.plain || !hasAt(bytes, INDENT_BYTES, 0)) return null;
  let previousKey: string | null = null;
  for (let start = 0, stop; start < bytes.length; start = stop) {
    stop = start + DECODE_BYTES < bytes.length ? startOf(bytes, start + DECODE_BYTES) : 0;
    if (stop <= start) stop = bytes.length;
    const text = toText(bytes.subarray(start, stop));
    for (let at = 0; at < text.length; at++) {
      const member = text.startsWith(INDENT, at) ? plainAt(kind, { text, at: at + INDENT.length }) : null;
      if (!member || (previousKey !== null && byCodePoint(previousKey, member.key) >= 0)) return null;
      take?.(member);
      previousKey = member.key;
      at += INDENT.length + member.text.length;
      if (text[at] !== ",") return stop - toBytes(text.slice(at)).length;
    }
  }
  return null;
}

const [keyRoom, editRoom] = [new Scratch(), new Scratch()];
const keyPrefixBytes = new WeakMap<MemberKind<unknown>, Uint8Array>();

/** A sorted list of checked members. */
export class Block<T> {
  constructor(readonly kind: MemberKind<T>, readonly bytes: Uint8Array = new Uint8Array()) {}

  /**
   * Reads the block that starts at the beginning of `bytes`, and finds how it differs from this one. What follows the
   * block in `bytes` is ignored. Returns null if the members are out of order or laid out in another way.
   */
  scan(bytes: Uint8Array): { block: Block<T>; differences: Differences<T> } | null {
    const old = this.bytes;
    const sizeBytes = old.length === 0 ? readPlain(this.kind, bytes) : null;
    if (sizeBytes !== null) {
      const block = new Block(this.kind, bytes.subarray(0, sizeBytes));
      let all: Difference<T>[];
      return { block, differences: () => all ??= block.members().map((after) => ({ before: null, after })) };
    }
    // A merge of two sorted lists. `oldAt` and `at` are the starts of the next member in each, and `more` says whether
    // the new list has one. Bytes that both share are skipped without being parsed.
    const differences: Difference<T>[] = [];
    let [oldAt, at, length] = [0, 0, 0];
    let more = hasAt(bytes, INDENT_BYTES, 0);
    let previousKey: string | null = null;
    let before: Member<T> | null = null;
    let after: Member<T> | null = null;

    while (more || oldAt < old.length) {
      if (more && oldAt < old.length) {
        const shared = commonPrefix(old.subarray(oldAt), bytes.subarray(at));
        const skipped = startOf(old, oldAt + shared) - oldAt;
        if (skipped > 0) {
          oldAt += skipped;
          at += skipped;
          before = after = previousKey = null;
        }
      }
      if (more && !(hasAt(bytes, INDENT_BYTES, at) && endOf(bytes, at) > at)) return null;
      before ??= oldAt < old.length ? this.#memberAt(old, oldAt) : null;
      after ??= more ? toMember(this.kind, textAt(bytes, at)) : null;
      const order = !before ? 1 : !after ? -1 : byCodePoint(before.key, after.key);

      if (order > 0 && at > 0) {
        previousKey ??= this.#memberAt(bytes, startOf(bytes, at - 1)).key;
        if (byCodePoint(previousKey, after!.key) >= 0) return null;
      }
      if (order !== 0 || before!.text !== after!.text) {
        differences.push({ before: order <= 0 ? before : null, after: order >= 0 ? after : null });
      }
      if (order <= 0) {
        oldAt = endOf(old, oldAt) + 1;
        before = null;
      }
      if (order >= 0) {
        length = endOf(bytes, at);
        more = bytes[length] === COMMA;
        at = length + 1;
        previousKey = after!.key;
        after = null;
      }
    }
    return { block: new Block(this.kind, bytes.subarray(0, length)), differences: () => differences };
  }

  /** How `other` differs from this block. */
  diff(other: Block<T>): Difference<T>[] {
    return present(this.scan(other.bytes), "the scan of a checked block").differences();
  }

  /** The member with this key. */
  get(key: string): Member<T> | null {
    const { start, found } = this.#locate(key, 0);
    return found ? this.#memberAt(this.bytes, start) : null;
  }

  /** Every member, in order. */
  members(): Member<T>[] {
    return this.#map((member) => member);
  }

  /** Every member's value, in order. */
  values(): T[] {
    return this.#map(({ value }) => value);
  }

  /**
   * This block with `edits` made. They must be sorted by key, and their texts must be members with those keys. With
   * `inPlace`, this block's memory may be overwritten, so it must not be used again.
   */
  apply(edits: Edit<T>[], { inPlace = false } = {}): Block<T> {
    if (edits.length === 0) return this;
    const pieces: Uint8Array[] = [];
    const overwrites: [Uint8Array, number][] = [];
    let from = 0;
    const encoded = editRoom.take(edits.reduce((sum, { text }) => sum + 3 * (text?.length ?? 0) + INDENT.length, 0));
    let used = 0;
    for (const { key, text, check } of edits) {
      const { start, found } = this.#locate(key, from);
      check?.(found ? this.#memberAt(this.bytes, start) : null);
      if (start > from) pieces.push(this.bytes.subarray(from, start - 1));
      from = found ? endOf(this.bytes, start) + 1 : start;
      if (text === null) continue;
      const member = writeText(INDENT + text, encoded.subarray(used));
      used += member.length;
      pieces.push(member);
      if (member.length + 1 === from - start) overwrites.push([member, start]);
    }
    // If every edit replaces a member with one of the same length, as a new hash does, nothing has to move.
    if (inPlace && overwrites.length === edits.length) {
      for (const [member, start] of overwrites) this.bytes.set(member, start);
      return this;
    }
    if (from < this.bytes.length) pieces.push(this.bytes.subarray(from));
    return new Block(this.kind, joinWithCommas(pieces));
  }

  #map<R>(map: (member: Member<T>) => R): R[] {
    const all: R[] = [];
    if (this.bytes.length === 0 || readPlain(this.kind, this.bytes, (member) => all.push(map(member))) !== null) {
      return all;
    }
    const texts = `${toText(this.bytes)},`.split(`${END},`).slice(0, -1);
    return texts.map((text) => map(this.#reparse(text.slice(INDENT.length) + END)));
  }

  #memberAt(bytes: Uint8Array, start: number): Member<T> {
    return this.#reparse(textAt(bytes, start));
  }

  #reparse(text: string): Member<T> {
    const value = this.kind.reparse?.(text) ?? parseMember(this.kind, text);
    return { key: this.kind.keyOf(value), text, value };
  }

  /** Where the member with `key` starts, or would. The place after the last member is one past the block's end. */
  #locate(key: string, from: number): { start: number; found: boolean } {
    const { bytes } = this;
    const firstPart = key.includes(KEY_SEPARATOR) ? key.slice(0, key.indexOf(KEY_SEPARATOR)) : key;
    const wanted = writeText(firstPart, keyRoom.take(3 * firstPart.length));
    let prefix = keyPrefixBytes.get(this.kind);
    if (!prefix) keyPrefixBytes.set(this.kind, prefix = toBytes(INDENT + this.kind.keyPrefix));
    let [low, high] = [from, bytes.length === 0 ? 0 : bytes.length + 1];
    while (low < high) {
      const start = startOf(bytes, (low + high - 1) >>> 1);
      let order = hasAt(bytes, prefix, start) ? this.#compareStored(start + prefix.length, wanted) : null;
      if (order === null || (order === 0 && firstPart !== key)) {
        order = byCodePoint(this.#memberAt(bytes, start).key, key);
      }
      if (order === 0) return { start, found: true };
      if (order > 0) high = start;
      else low = endOf(bytes, start) + 1;
    }
    return { start: low, found: false };
  }

  /** Compares a member's stored key with `wanted`; UTF-8 sorts by code point. Null if the member must be parsed. */
  #compareStored(keyAt: number, wanted: Uint8Array): number | null {
    for (let i = 0;; i++) {
      const byte = this.bytes[keyAt + i]!;
      if (byte === BACKSLASH) return null;
      if (byte === QUOTE) return i - wanted.length;
      if (byte !== wanted[i]) return byte - (wanted[i] ?? -1);
    }
  }
}

function textAt(bytes: Uint8Array, start: number): string {
  return toText(bytes.subarray(start + INDENT.length, endOf(bytes, start)));
}

/** If the space at `at` is part of a member's last line, the offset just past that member. Otherwise -1. */
function endAround(bytes: Uint8Array, at: number): number {
  for (let i = 0; i < 4 && bytes[at] === SPACE; i++) at++;
  const isEnd = bytes[at] === BRACE && bytes[at - 5] === LINE_FEED && bytes[at - 4] === SPACE &&
    bytes[at - 3] === SPACE && bytes[at - 2] === SPACE;
  return isEnd ? at + 1 : -1;
}

// A member's last line has four spaces in a row, so these two need look at only every fourth byte.

/** The offset just past the member that starts at `start`, or -1 if it never ends. */
function endOf(bytes: Uint8Array, start: number): number {
  for (let at = start + 1; at < bytes.length; at += 4) {
    const end = bytes[at] === SPACE ? endAround(bytes, at) : -1;
    if (end >= 0) return end;
  }
  return -1;
}

/** The start of the member that holds the byte at `offset`, or that the comma at `offset` follows. */
function startOf(bytes: Uint8Array, offset: number): number {
  for (let at = offset - 3; at > 0; at -= 4) {
    const end = bytes[at] === SPACE ? endAround(bytes, at) : -1;
    if (end >= 0 && end < offset && bytes[end] === COMMA) return end + 1;
  }
  return 0;
}

function joinWithCommas(pieces: Uint8Array[]): Uint8Array {
  const joined = allocate(Math.max(0, sizeOf(pieces) + pieces.length - 1));
  let at = 0;
  for (const piece of pieces) {
    if (at > 0) joined[at++] = COMMA;
    joined.set(piece, at);
    at += piece.length;
  }
  return joined;
}
