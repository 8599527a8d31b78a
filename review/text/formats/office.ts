/** Office files that are a zip of XML parts: DOCX, XLSX and OpenDocument. */

import { posix } from "node:path";
import { unescape } from "node:querystring";
import { unzipSync } from "fflate";
import { Unreadable } from "../unreadable.ts";
import { parseXml, type XmlNode, type XmlOptions } from "./xml.ts";

const MAX_UNPACKED_BYTES = 128 * 1024 * 1024;
const MAX_ENTRIES = 20_000;

const pathKey = (name: string): string => name.replaceAll("\\", "/").toLowerCase();

/** The parts of an Office file. Each is unpacked when it is asked for, into no more memory than it declares. */
export class Package {
  #bytes: Uint8Array;
  #unpackedBytes = 0;
  /** The length of each part, by its path in lower case. */
  readonly sizes = new Map<string, number>();

  /** A zip file that has no directory, or too long a one, has no parts: whoever reads archives says what is wrong. */
  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    try {
      unzipSync(bytes, {
        filter: ({ name, originalSize }): boolean => {
          if (this.sizes.size === MAX_ENTRIES) throw new RangeError();
          this.sizes.set(pathKey(name), originalSize);
          return false;
        },
      });
    } catch {
      this.sizes.clear();
    }
  }

  /** False for an ordinary archive. */
  get isOffice(): boolean {
    return this.has("_rels/.rels") || this.isOpenDocument;
  }

  get isOpenDocument(): boolean {
    return this.has("content.xml") && (this.has("mimetype") || this.has("META-INF/manifest.xml"));
  }

  has(path: string): boolean {
    return this.sizeOf(path) !== undefined;
  }

  /** The length of a part. Undefined if there is no such part. */
  sizeOf(path = ""): number | undefined {
    return this.sizes.get(pathKey(path));
  }

  /** A part's bytes. */
  read(path: string): Uint8Array {
    if (!this.has(path)) throw new Unreadable("corrupt", `its part ${path} is missing`);
    const key = pathKey(path);
    try {
      return Object.values(unzipSync(this.#bytes, {
        filter: ({ name, size, originalSize }): boolean => {
          if (name.length !== key.length || pathKey(name) !== key) return false;
          // Deflate never grows data by much, so such an entry understates its size.
          if (size > originalSize * 1.1 + 1024) {
            throw new Unreadable("suspect", "it is a zip bomb: its sizes are false");
          }
          this.#unpackedBytes += originalSize;
          if (this.#unpackedBytes <= MAX_UNPACKED_BYTES) return true;
          throw new Unreadable("suspect", "it may be a zip bomb: it unpacks to over 128 MiB");
        },
      }))[0]!;
    } catch (error) {
      if (error instanceof Unreadable) throw error;
      const isEncrypted = (this.#bytes[6]! & 1) === 1;
      if (isEncrypted) throw new Unreadable("encrypted", "it needs a password");
      throw new Unreadable("corrupt", "it is a truncated or damaged zip file");
    }
  }

  /** Parses a part. */
  xml(path: string, options?: XmlOptions): XmlNode {
    const bytes = this.read(path);
    const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
    return parseXml(new TextDecoder(encoding).decode(bytes), options);
  }
}

/** One part of a DOCX or XLSX file, with its links to others. */
export class Part {
  #links: { id?: string; kind: string; path: string }[] | undefined;

  /** The part whose path is empty stands for the file itself. */
  constructor(readonly file: Package, readonly path = "") {}

  /** The parts to which this one has links of a kind, such as `footnotes`. */
  all(kind: string): Part[] {
    return this.#inner().filter((link) => link.kind === kind).map(({ path }) => new Part(this.file, path));
  }

  /** The XML of the first of {@link all}. */
  related(kind: string): XmlNode | undefined {
    return this.all(kind)[0]?.xml();
  }

  /** The part that a link names. Undefined if that lies outside the file. */
  linked(id: string | undefined): Part | undefined {
    const link = this.#inner().find((link) => link.id === id);
    return link && new Part(this.file, link.path);
  }

  xml(options?: XmlOptions): XmlNode {
    return this.file.xml(this.path, options);
  }

  bytes(): Uint8Array {
    return this.file.read(this.path);
  }

  /** A link is a URL, and programs differ in whether they keep its escapes in the part's name. */
  #pathOf(target: string): string {
    return this.file.has(target) ? target : unescape(target);
  }

  #inner(): { id?: string; kind: string; path: string }[] {
    if (this.#links) return this.#links;
    const folder = posix.dirname(this.path);
    const list = posix.join(folder, "_rels", `${posix.basename(this.path)}.rels`);
    const links = this.file.has(list) ? this.file.xml(list).children : [];
    return this.#links = links.filter((link) => link.get("TargetMode") !== "External").map((link) => ({
      id: link.get("Id"),
      kind: posix.basename(link.get("Type") ?? ""),
      path: this.#pathOf(posix.resolve("/", folder, link.get("Target") ?? "").slice(1)),
    }));
  }
}
