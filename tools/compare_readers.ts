/**
 * Compares the words that annals reads with another reader's: `deno run -A tools/compare_readers.ts FOLDER [--words]`.
 *
 * It counts the words of `pdftotext` that the text lacks: page by page for a PDF, and over the whole document for a file
 * that LibreOffice must first print. A loss is accounted for if its line is a page number, is a running line that the text
 * has elsewhere, is a symbol font's letter for a box or a bullet, or lies in a document that is flagged or parked. Every
 * other loss is printed, and makes the exit code 1. `--words` prints the accounted lines too.
 */

import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { toText } from "../lib/base/bytes.ts";
import { walkFolder } from "../lib/base/folder_walk.ts";
import { readLocal } from "../lib/base/local.ts";
import { extract } from "../review/text/extract.ts";
import { tempFolder } from "./testing/cli.ts";

/** The formats that LibreOffice lays out, with the ending by which it knows each. It shows mail and filings as source. */
const PRINTABLE: Record<string, string> = {
  docx: "docx",
  doc: "doc",
  rtf: "rtf",
  odt: "odt",
  xlsx: "xlsx",
  html: "html",
  text: "txt",
};
/** LibreOffice prints these as text. */
const EDGAR_TAG = /<\/?(?:PAGE|TABLE|CAPTION|S|C|FN|R)>/g;

using temp = tempFolder();
const [folder = ".", verbose] = Deno.args;
const totals = {
  documents: 0,
  skipped: 0,
  words: 0,
  "page number": 0,
  "running line": 0,
  symbol: 0,
  flagged: 0,
  unexplained: 0,
};

/** The two readers differ in where they put spaces, hyphens and marks, so only letters and digits are compared. */
const lettersOf = (text: string): string => text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const withoutDigits = (text: string): string => lettersOf(text).replace(/\d/g, "");
const wordsIn = (text: string): string[] => text.split(/[\s_]+/).map(lettersOf).filter(Boolean);

/** The lines of `theirs` that have words which `ours` lacks, and those words. Each of our words answers for one. */
function lossesOn(
  theirs: string,
  { ours, recurs }: { ours: string; recurs(line: string): boolean },
): { line: string; lost: string[] }[] {
  const counts = new Map<string, number>();
  for (const word of wordsIn(ours)) counts.set(word, (counts.get(word) ?? 0) + 1);
  const take = (word: string): boolean => counts.set(word, (counts.get(word) ?? 0) - 1).get(word)! >= 0;
  const letters = lettersOf(ours);
  // Lines that recur take their words last, so that a loss is laid at the right line's door.
  const rankOf = (line: string): number => recurs(line) ? (letters.includes(lettersOf(line)) ? 1 : 2) : 0;
  const losses = theirs.split("\n").sort((a, b) => rankOf(a) - rankOf(b))
    .map((line) => ({ line: line.trim().replace(/\s+/g, " "), lost: wordsIn(line).filter((word) => !take(word)) }));
  // What is left over of ours is words that we split or joined in another way.
  const rest = wordsIn(ours).filter(take).join("");
  return losses.map(({ line, lost }) => ({ line, lost: lost.filter((word) => !rest.includes(word)) }))
    .filter(({ lost }) => lost.length > 0);
}

async function outputOf(program: string, ...args: string[]): Promise<string> {
  return toText((await new Deno.Command(program, { args }).output()).stdout);
}

/** The words on the pages that LibreOffice prints, as one page. */
async function printedText(bytes: Uint8Array, ending: string): Promise<string> {
  const [source, printed] = [join(temp.path, `file.${ending}`), join(temp.path, "file.pdf")];
  Deno.writeFileSync(source, bytes);
  const profile = `-env:UserInstallation=${pathToFileURL(join(temp.path, "profile"))}`;
  await outputOf("soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", temp.path, source);
  const text = await outputOf("pdftotext", "-layout", printed, "-");
  // This throws if LibreOffice made no file.
  Deno.removeSync(printed);
  return text.replaceAll("\f", "\n").replace(EDGAR_TAG, "");
}

for (const { name, path } of walkFolder(folder)) {
  const bytes = readLocal(path);
  const { format, readability, surface: { text, flags, ...surface } } = await extract(bytes);
  const ending = PRINTABLE[format];
  if (format !== "pdf" && !ending) {
    totals.skipped++;
    continue;
  }
  const theirs = ending ? await printedText(bytes, ending) : await outputOf("pdftotext", "-layout", path, "-");
  const pageStarts = ending ? [0] : surface.pageStarts;
  const whole = withoutDigits(text);
  totals.documents++;
  const seen = new Map<string, number>();
  for (const key of theirs.split(/[\n\f]/).map(withoutDigits)) seen.set(key, (seen.get(key) ?? 0) + 1);
  const recurs = (line: string): boolean => seen.get(withoutDigits(line))! > 1;
  theirs.split("\f").forEach((page, index) => {
    totals.words += wordsIn(page).length;
    const ours = text.slice(pageStarts[index] ?? text.length, pageStarts[index + 1]);
    for (const { line, lost } of lossesOn(page, { ours, recurs })) {
      const kind = /^(?:page)?(?:[a-z]{0,3}|[ivx]+)(?:of)?$/.test(withoutDigits(line)) && line.length < 20
        ? "page number"
        : recurs(line) && wordsIn(line).every((word) => whole.includes(withoutDigits(word)))
        ? "running line"
        : lost.every(({ length }) => length === 1) && /[☒☐•]/.test(ours)
        ? "symbol"
        : readability !== "native" || flags.length > 0
        ? "flagged"
        : "unexplained";
      totals[kind] += lost.length;
      if (verbose || kind === "unexplained") console.log(`${name}\t${index + 1}\t${kind}\t${lost.join(" ")}\t${line}`);
    }
  });
}
console.log(JSON.stringify(totals));
Deno.exitCode = totals.unexplained > 0 ? 1 : 0;
