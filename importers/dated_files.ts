/** A past that is kept as local files or folders, each with its date. */

import { basename, join, resolve } from "node:path";
import { refused, tryOrNull, usage } from "../lib/base/errors.ts";
import { digestStream } from "../lib/base/hash.ts";
import { fileAt, streamLocal } from "../lib/base/local.ts";
import type { Observer } from "../lib/base/progress.ts";
import { unnested } from "../lib/format/manifest.ts";
import { formatInstant } from "../lib/format/time.ts";
import { type Filters, judgeBy, selectFiles } from "../lib/read/selection.ts";
import type { PastContent, PastEdition, PastFile } from "../lib/write/import_plan.ts";
import { findDate, type FoundDate, withoutDate } from "./dates.ts";
import { leftOutNotices } from "./left_out.ts";

/** Which files to take. */
export interface DatedOptions extends Filters, Observer {
  /** It names a file whose own name is nothing but a date. */
  productId: string;
}

/** A file or folder that is all or part of one edition. */
export interface DatedPath {
  path: string;
  date: FoundDate;
  /** What the edition calls it, if it is a file. By default that is its own name, without any date. */
  name?: string;
  label?: string;
  reason?: string;
}

/**
 * The past in files or folders with a date in each name. A folder with no date stands for all that it holds.
 *
 * @example
 * ```ts
 * const editions = pastFromNames(["releases"], { productId: "retail" });
 * ```
 */
export function pastFromNames(paths: string[], options: DatedOptions): PastEdition[] {
  const leftOut = new Map<string, string>();
  const dated = paths.flatMap((path) => {
    const date = findDate(basename(resolve(path)), path);
    if (date) return { path, date };
    if (fileAt(path)) throw hasNoDate(path);
    return datedWithin(path, { options, leftOut });
  });
  for (const one of dated) refuseGathering(one, options);
  const editions = editionsFrom(dated, { ...options, source: "name", leftOut });
  const odd = editions.find(({ files }, i) => {
    const before = new Set(editions[i - 1]?.files.map(({ name }) => name));
    return i > 0 && !files.some(({ name }) => before.has(name));
  });
  if (odd) {
    options.onNotice?.(
      `The edition ${odd.label} has no file's name in common with the one before it. Was all of each date understood? --list can name the files.`,
    );
  }
  return editions;
}

/** A folder such as `2024/` may be one release, or may only gather the dated releases of that year. */
function refuseGathering({ path, date }: DatedPath, options: Filters): void {
  if (fileAt(path) || !/^\d{4}(-\d\d|Q\d)?$/.test(date.label)) return;
  const names = selectFiles(path, options).files.map(({ name }) => name.replace(/\/.*/s, ""));
  const isMoreExact = (name: string): boolean => {
    const own = tryOrNull(() => findDate(name, name))?.label ?? "";
    return own.length > date.label.length && own.startsWith(date.label.slice(0, 4));
  };
  if (names.length === 0 || !names.every(isMoreExact)) return;
  throw usage(
    `Cannot tell the date of ${path}: all that it holds has more exact dates. To make an edition of each, give ` +
      `${join(path, "*")}. To make one edition of them all, use --list.`,
  );
}

const hasNoDate = (path: string): Error =>
  usage(
    `Cannot tell the date of ${path}: its name has none, such as 2024-01-10, 2024-03 or 2024Q1. Leave it out, or give ` +
      "the dates with --list. For the history of a repository, use --git.",
  );

function datedWithin(
  folder: string,
  { options, leftOut }: { options: Filters; leftOut: Map<string, string> },
): DatedPath[] {
  const selected = selectFiles(folder, options);
  for (const { path, why } of selected.leftOut) leftOut.set(path, why);
  const names = new Set(unnested(selected.files.map(({ name }) => name)).map((name) => name.replace(/\/.*/s, "")));
  return Array.from(names, (name) => {
    const path = join(folder, name);
    const date = findDate(name, path);
    if (!date) throw hasNoDate(path);
    return { path, date };
  });
}

/** An edition for each date, oldest first. All that has one date goes into one edition. */
export function editionsFrom(
  dated: DatedPath[],
  { source, leftOut = new Map(), ...options }: DatedOptions & { source: string; leftOut?: Map<string, string> },
): PastEdition[] {
  const byDate = Map.groupBy(dated.toSorted((a, b) => a.date.startUs - b.date.startUs), ({ date }) => date.startUs);
  const editions = Array.from(byDate, ([liveFromUs, parts]): PastEdition => {
    const origins = new Map<string, string>();
    for (const [name, path] of parts.flatMap((part) => namedFiles(part, { options, leftOut }))) {
      const rival = origins.get(name);
      if (rival !== undefined && resolve(rival) !== resolve(path)) {
        throw refused(`Cannot import both ${rival} and ${path}: they have one date, and would both be called ${name}`);
      }
      origins.set(name, path);
    }
    const given = parts[0]?.date.label;
    const label = parts.find(({ label }) => label)?.label;
    return {
      source,
      liveFromUs,
      given: given === formatInstant(liveFromUs) ? undefined : given,
      label: label ?? given,
      needsItsLabel: label !== undefined,
      reason: parts.find(({ reason }) => reason)?.reason,
      files: Array.from(origins, ([name, path]) => localFile(name, path)),
    };
  });
  for (const notice of leftOutNotices(leftOut)) options.onNotice?.(notice);
  const withFiles = editions.filter(({ files }) => files.length > 0);
  if (withFiles.length === 0) throw refused("Cannot import: there is no file, other than those that are left out");
  for (const { label } of editions.filter(({ files }) => files.length === 0)) {
    options.onNotice?.(`There is no edition ${label}, since it would have no files.`);
  }
  return withFiles;
}

/** The name and the path of each file. A name loses its date, so that editions line up. */
function namedFiles(
  { path, date, name }: DatedPath,
  { options, leftOut }: { options: DatedOptions; leftOut: Map<string, string> },
): [string, string][] {
  const undated = (name: string): string => name.replace(/[^/]+$/, (last) => withoutDateOf(last, date, options));
  const selected = selectFiles(path, options);
  if (fileAt(path)) {
    // A shell's `*` also finds the lock file of a spreadsheet that is open.
    const why = judgeBy(options)(basename(path)) ?? selected.leftOut[0]?.why;
    if (why) leftOut.set(path, why);
    return why ? [] : [[name ?? withoutDateOf(basename(path), null, options), path]];
  }
  for (const left of selected.leftOut) leftOut.set(left.path, left.why);
  const names = unnested(selected.files.map(({ name }) => name));
  return selected.files.map((file, i) => [undated(names[i] ?? file.name), file.path]);
}

/** A name without its date. In a dated folder only the folder's own `date` goes, since any other is part of the name. */
function withoutDateOf(name: string, date: FoundDate | null, { productId }: DatedOptions): string {
  const own = tryOrNull(() => findDate(name, name));
  return own && (!date || own.label === date.label) ? withoutDate(name, own, productId) : name;
}

function localFile(name: string, path: string): PastFile {
  const open = (): AsyncIterable<Uint8Array> => streamLocal(path);
  let content: Promise<PastContent> | undefined;
  const isExecutable = fileAt(path)?.isExecutable;
  return { name, isExecutable, read: () => content ??= digestStream(open()).then((digest) => ({ ...digest, open })) };
}
