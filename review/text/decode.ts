import { Buffer } from "node:buffer";
import { chardet } from "jschardet";

// The detector's names, and TextDecoder's. DOS and Mac code pages are not tried on a text, because one accented name in an
// English contract cannot tell them from Windows-1252.
const ENCODINGS: Record<string, string> = {
  "ascii": "utf-8",
  "utf-8": "utf-8",
  "utf-16-le": "utf-16le",
  "utf-16-be": "utf-16be",
  "cp1252": "windows-1252",
  "cp1250": "windows-1250",
  "cp1251": "windows-1251",
  "cp1253": "windows-1253",
  "cp1254": "windows-1254",
  "cp1255": "windows-1255",
  "cp1256": "windows-1256",
  "cp1257": "windows-1257",
  "iso8859-2": "iso-8859-2",
  "cp866": "ibm866",
  "cp874": "windows-874",
  "cp949": "euc-kr",
  "big5hkscs": "big5",
  "cp932": "shift_jis",
  "gb18030": "gb18030",
};

// The detector would take a text that starts with "BMW" or "OTTO" for a bitmap or a font.
const PADDING = Buffer.from("  ");

// The detector goes by language. These words tip a few lines with accented names towards English, and a single
// sentence in another language outweighs them. They would hide the zeros that mark a short text as UTF-16.
const ENGLISH = Buffer.from(
  "This agreement is made between the parties. Neither of them may assign it without the written consent of the other. ",
);

/** Control characters among the first words, as in a file's header, or one letter as often as a picture's pixels give it. */
// deno-lint-ignore no-control-regex
const BINARY = /^(?:[^\0-\x08\x0e-\x19]{0,256}[\0-\x08\x0e-\x19]){4}[^]*?[^\0]|([À-ÖØ-öø-\u1fff])\1{63}/;
const SNIFF_CHARS = 8192;
/** A letter outside ASCII, or a sign that stands in a word where Windows-1250 has a letter. */
const CODE_PAGE_LETTER = /(?![A-Za-z])\p{L}|[A-Za-z][£¥¯¹³¼¾¿]|[£¥¯³¼¾¿][A-Za-z]/u;

/** The code pages in which Windows writes names into a ZIP. Those of western Europe are not `TextDecoder`'s. */
const NAME_ENCODINGS = ["cp437", "cp850", "cp866", "cp932", "cp949", "big5hkscs", "gb18030"];

function encodingOf(sample: Uint8Array, includeEncodings: string[]): string | undefined {
  const options = { includeEncodings, maxBytes: sample.length, compatNames: false };
  return ENCODINGS[chardet.detect(sample, options).encoding ?? ""];
}

/** The likeliest encoding of a ZIP's names that are not UTF-8. Undefined if it is the format's own, code page 437. */
export function encodingOfNames(names: Uint8Array[]): string | undefined {
  return encodingOf(Buffer.concat(names.flatMap((name) => [PADDING, name])), NAME_ENCODINGS);
}

/** The text in `bytes`, and whether a letter of it rests on a guess at their code page. Null if they are not text. */
export function decode(bytes: Uint8Array): { text: string; encoding: string; isGuess: boolean } | null {
  const sample = Buffer.concat([bytes.includes(0) ? PADDING : ENGLISH, bytes]);
  const encoding = encodingOf(sample, Object.keys(ENCODINGS).filter((name) => name !== "cp866"));
  if (encoding === undefined) return null;
  const text = new TextDecoder(encoding).decode(bytes);
  if (BINARY.test(text.slice(0, SNIFF_CHARS))) return null;
  return { text, encoding, isGuess: !encoding.startsWith("utf") && CODE_PAGE_LETTER.test(text) };
}
