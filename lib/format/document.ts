/** What roots and leaves have in common: a JSON object whose long lists are blocks, and the frame of text around them. */

import { present } from "../base/assert.ts";
import { damaged, decodedOrNull } from "../base/errors.ts";
import { Block, type Difference, type Differences, type MemberKind, toMember } from "./block.ts";
import { allocate, concat, find, hasAt, sameBytes, Scratch, toBytes, toText, writeText } from "../base/bytes.ts";
import { sha256 } from "../base/hash.ts";
import { byCodePoint, fieldsOf, items, parseJson, pretty } from "./json.ts";
import { isObject } from "./shape.ts";

const BEFORE_CLOSER = toBytes("\n  ");
/** How nearly every leaf ends. */
const AFTER_LIST = toBytes("]\n}\n");
const gapRoom = new Scratch();

/** Roots, or leaves. `H` is what their small fields say. */
export interface DocumentKind<H> {
  /** The blocks, in their stored order. */
  blocks: MemberKind<unknown>[];
  /** Parses and checks the small fields. */
  header(fields: ReadonlyMap<string, string>): H;
}

/** A document's fields with its blocks left empty, laid out as StatCat does. */
export class Frame<H> {
  readonly header: H;
  /** The bytes before, between and after the blocks. */
  readonly gaps: Uint8Array[];

  /** `fields` holds each field's text, which must be valid JSON, in stored order. */
  constructor(readonly kind: DocumentKind<H>, readonly fields: ReadonlyMap<string, string>) {
    this.header = kind.header(fields);
    const gaps: Uint8Array[] = [];
    let gap = "";
    let separator = "{";
    for (const [key, text] of fields) {
      gap += `${separator}\n  ${JSON.stringify(key)}: `;
      separator = ",";
      const block = kind.blocks[gaps.length];
      if (key !== block?.field || text !== block.empty) gap += text;
      else {
        gaps.push(gapBytes(gap + text[0]));
        gap = text[1]!;
      }
    }
    const missing = kind.blocks[gaps.length];
    if (missing) throw damaged(`its "${missing.field}" is missing or not valid`);
    // A list that has been pushed to keeps spare room, and a replay holds a frame for every product.
    this.gaps = gaps.concat(gap === "]" ? AFTER_LIST : gapBytes(`${gap}\n}\n`));
  }
}

function gapBytes(text: string): Uint8Array {
  const encoded = writeText(text, gapRoom.take(3 * text.length));
  const bytes = allocate(encoded.length);
  bytes.set(encoded);
  return bytes;
}

/** A root or a leaf. */
export class Document<H> {
  /** `exact` is the stored bytes of a document that is not laid out as StatCat does. */
  constructor(readonly frame: Frame<H>, readonly blocks: Block<unknown>[], readonly exact: Uint8Array | null = null) {}

  get header(): H {
    return this.frame.header;
  }

  /** The block of this kind. */
  block<T>(kind: MemberKind<T>): Block<T> {
    return this.blocks[this.frame.kind.blocks.indexOf(kind)] as Block<T>;
  }

  /** The stored bytes, in pieces, so that they can be hashed and compared without being copied. */
  parts(): Uint8Array[] {
    return this.exact ? [this.exact] : this.standardParts();
  }

  /** The bytes that this document has in StatCat's layout. */
  standardParts(): Uint8Array[] {
    const parts = [this.frame.gaps[0]!];
    this.blocks.forEach(({ bytes }, i) => {
      if (bytes.length > 0) parts.push(bytes, BEFORE_CLOSER);
      parts.push(this.frame.gaps[i + 1]!);
    });
    return parts;
  }

  /** A copy of the stored bytes. */
  bytes(): Uint8Array {
    return concat(this.parts());
  }

  sha256(): string {
    return sha256(...this.parts());
  }
}

/** A document, and how each of its blocks differs from those of the document that it was read against. */
export class Decoded<H> {
  constructor(readonly document: Document<H>, readonly differences: Differences<unknown>[]) {}

  /** The differences in the block of this kind. */
  in<T>(kind: MemberKind<T>): Difference<T>[] {
    return this.differences[this.document.frame.kind.blocks.indexOf(kind)]!() as Difference<T>[];
  }
}

/**
 * Reads a document in any valid JSON layout. It is much faster in StatCat's, and faster again given a `previous` one
 * that is nearly the same. The result shares memory with `bytes`.
 */
export function decodeDocument<H>(
  bytes: Uint8Array,
  { kind, previous }: { kind: DocumentKind<H>; previous: Document<H> | null },
): Decoded<H> {
  const decoded = decodedOrNull(() => scan(bytes, kind, previous));
  if (decoded) return decoded;
  const { frame, blocks } = inStandardLayout(toText(bytes), kind);
  const differences = blocks.map((block, i) =>
    present((previous?.blocks[i] ?? new Block(block.kind)).scan(block.bytes), "the scan of a sorted block").differences
  );
  return new Decoded(new Document(frame, blocks, bytes), differences);
}

/** Reads a document in StatCat's layout, or returns null. */
function scan<H>(bytes: Uint8Array, kind: DocumentKind<H>, previous: Document<H> | null): Decoded<H> | null {
  const gaps: Uint8Array[] = [];
  const blocks: Block<unknown>[] = [];
  const differences: Differences<unknown>[] = [];
  let at = 0;
  for (const [i, members] of kind.blocks.entries()) {
    let opener = previous?.frame.gaps[i];
    let start = at;
    if (!opener || !hasAt(bytes, opener, at)) {
      opener = toBytes(`\n  "${members.field}": ${members.empty[0]}`);
      start = find(bytes, opener, at);
      if (start < 0) return null;
    }
    start += opener.length;
    gaps.push(bytes.subarray(at, start));
    const scanned = (previous?.blocks[i] ?? new Block(members)).scan(bytes.subarray(start));
    if (!scanned) return null;
    blocks.push(scanned.block);
    differences.push(scanned.differences);
    at = start + scanned.block.bytes.length;
    if (at === start) continue;
    if (!hasAt(bytes, BEFORE_CLOSER, at)) return null;
    at += BEFORE_CLOSER.length;
  }
  gaps.push(bytes.subarray(at));

  const fits = (frame: Frame<H>): boolean => gaps.every((gap, i) => sameBytes(gap, frame.gaps[i]!));
  if (previous && fits(previous.frame)) return new Decoded(new Document(previous.frame, blocks), differences);
  const frame = new Frame(kind, checkedFields(gaps.map(toText).join("")));
  return fits(frame) ? new Decoded(new Document(frame, blocks), differences) : null;
}

function checkedFields(text: string): Map<string, string> {
  if (!isObject(parseJson(text))) throw damaged("it is not a JSON object");
  return fieldsOf(text);
}

/** The same content in StatCat's layout. */
function inStandardLayout<H>(text: string, kind: DocumentKind<H>): Document<H> {
  const stored = checkedFields(text);
  const fields = new Map<string, string>();
  const slots = kind.blocks.filter(({ field, empty }) => stored.get(field)?.startsWith(empty[0]!));
  for (const [key, value] of stored) {
    // Blocks take their standard order, whichever of their places comes first.
    const block = kind.blocks.some(({ field }) => field === key) ? slots.shift() : undefined;
    fields.set(block?.field ?? key, block?.empty ?? pretty(value, 1));
  }
  const frame = new Frame(kind, fields);
  const blocks = kind.blocks.map((members) => {
    const sorted = items(stored.get(members.field) ?? "")
      .map((item) => toMember(members, pretty(item, 2)))
      .sort((a, b) => byCodePoint(a.key, b.key));
    const twice = sorted.find(({ key }, i) => key === sorted[i - 1]?.key);
    if (twice) throw damaged(`its "${members.field}" has ${JSON.stringify(twice.key)} twice`);
    return new Block(members).apply(sorted);
  });
  return new Document(frame, blocks);
}

/** The values of some of a frame's fields, as an object to check. */
export function parseFields(fields: ReadonlyMap<string, string>, keys: string[]): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  for (const key of keys) if (fields.has(key)) values[key] = JSON.parse(fields.get(key)!);
  return values;
}
