/**
 * A record's `rebuild`. A document is expected to be the one before it, with the record's known fields applied in
 * StatCat's encoding. A patch holds the text of whatever differs from that, and is usually absent.
 */

import { damaged } from "../base/errors.ts";
import { Block, type Difference, type Edit, type MemberKind, toMember } from "../format/block.ts";
import { concat, sameAsParts, toBytes, toText } from "../base/bytes.ts";
import { type Decoded, decodeDocument, Document, type DocumentKind, Frame } from "../format/document.ts";
import { byCodePoint, MAX_DEPTH, parseJson } from "../format/json.ts";
import type { Patch } from "../format/record.ts";

/** What a document's fields are expected to be. */
export interface Expected<H> {
  kind: DocumentKind<H>;
  before: Document<H> | null;
  /** The order of the fields when there is no document before. */
  order: string[];
  /** The text of a field that the record's known fields give. Null if they give none, as for most leaves. */
  derive: ((key: string) => string | undefined) | null;
}

function expectedText<H>({ kind, before, derive }: Expected<H>, key: string): string | undefined {
  const first = key === "format_version" ? '"1.0"' : kind.blocks.find(({ field }) => field === key)?.empty;
  return derive?.(key) ?? before?.frame.fields.get(key) ?? first;
}

function expectedOrder<H>({ before, order }: Expected<H>): string[] {
  return before ? [...before.frame.fields.keys()] : order;
}

/** A member that was added, removed, or changed in more than its spelling. */
interface Changed<T> extends Difference<T> {
  /** Whether the new member is spelled as StatCat's encoder would spell its parsed value. */
  isPlain: boolean;
}

/** Finds what changed in a document, and the patch that makes up its exact bytes. */
export function makePatch<H>(decoded: Decoded<H>, expected: Expected<H>): Patch | undefined {
  const { frame, exact } = decoded.document;
  const patch: Patch = {};
  if (frame !== expected.before?.frame) {
    const order = [...frame.fields.keys()];
    if (JSON.stringify(order) !== JSON.stringify(expectedOrder(expected))) patch.order = order;
    const fields = [...frame.fields].filter(([key, text]) => text !== expectedText(expected, key));
    if (fields.length > 0) patch.fields = fields;
  }
  for (const kind of frame.kind.blocks) {
    const { respelled } = sortOut(kind, decoded.in(kind));
    if (respelled.length > 0) patch.members = { ...patch.members, [kind.field]: respelled };
  }
  if (exact) patch.text = toText(exact);
  return Object.keys(patch).length > 0 ? patch : undefined;
}

/** Tells the differences that a record's known fields carry from the spellings that only its patch can. */
export function sortOut<T>(
  kind: MemberKind<T>,
  differences: Difference<T>[],
): { changed: Changed<T>[]; respelled: string[] } {
  const changed: Changed<T>[] = [];
  const respelled: string[] = [];
  for (const { before, after } of differences) {
    const plain = after && kind.render(after.value);
    const isChange = !before || !after || plain !== kind.render(before.value);
    const isPlain = plain === (after?.text ?? null);
    if (isChange) changed.push({ before, after, isPlain });
    if (after && !(isChange && isPlain)) respelled.push(after.text);
  }
  return { changed, respelled };
}

/** What to apply to the document before. */
interface Recipe {
  /** The edits that the record's known fields give, for each block. */
  edits: Edit[][];
  patch: Patch | undefined;
}

/**
 * Rebuilds a document, and may overwrite the first block of the one before. A patch can respell members, and never
 * change what they say.
 */
export function applyPatch<H>(expected: Expected<H>, { edits, patch }: Recipe): Document<H> {
  const { kind, before } = expected;
  const isSameFrame = before && !expected.derive && !patch?.order && !patch?.fields;
  const frame = isSameFrame ? before.frame : patchedFrame(expected, patch ?? {});
  const blocks = kind.blocks.map((members, i) => {
    const block = (before?.blocks[i] ?? new Block(members)).apply(edits[i]!, { inPlace: i === 0 });
    return respell(block, patch?.members?.[members.field] ?? []);
  });
  const standard = new Document(frame, blocks);
  if (patch?.text == null) return standard;

  const exact = toBytes(patch.text);
  const parsed = decodeDocument(exact, { kind, previous: null }).document;
  if (!sameAsParts(concat(parsed.standardParts()), standard.parts())) throw damaged("its text says something else");
  return new Document(frame, blocks, exact);
}

function patchedFrame<H>(expected: Expected<H>, patch: Patch): Frame<H> {
  const given = new Map(patch.fields ?? []);
  for (const text of given.values()) parseJson(text, MAX_DEPTH - 1);
  const fields = new Map<string, string>();
  for (const key of patch.order ?? expectedOrder(expected)) {
    const text = given.get(key) ?? expectedText(expected, key);
    if (text === undefined) throw damaged(`it has no text for the field ${JSON.stringify(key)}`);
    fields.set(key, text);
  }
  return new Frame(expected.kind, fields);
}

function respell<T>(block: Block<T>, texts: string[]): Block<T> {
  const { kind } = block;
  const members = texts.map((text) => toMember(kind, text));
  members.forEach(({ key, value }, i) => {
    const known = block.get(key);
    const inOrder = i === 0 || byCodePoint(members[i - 1]!.key, key) < 0;
    if (!known || !inOrder || kind.render(known.value) !== kind.render(value)) {
      throw damaged(`its text for ${JSON.stringify(key)} says something else`);
    }
  });
  return block.apply(members);
}
