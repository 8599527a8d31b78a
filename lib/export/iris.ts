/** The IRIs of the things in a graph. */

import { Buffer } from "node:buffer";
import { usage } from "../base/errors.ts";
import type { VersionId } from "../format/paths.ts";
import type { Producer } from "../format/root.ts";
import { PREFIXES } from "./vocabulary.ts";

/** What the IRIs start with that are the same in every catalog. */
export const SHARED_NAMESPACES = { uuid: "urn:uuid:", sha256: "ni:///sha-256;", pypi: "pkg:pypi/" };

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const PLAIN_PART = /^[\w~-][\w.~-]*$/;
const ABSOLUTE_IRI = /^([a-z][a-z\d+.-]*):(?:[^\p{C}\p{Z}<>"{}|\\^`%]|%[\da-f]{2})+$/iu;

/** `text` as one part of a path. Different texts give different parts. */
export function pathPart(text: string): string {
  if (PLAIN_PART.test(text)) return text;
  if (/^\.+$/.test(text)) return "%2E".repeat(text.length);
  return text.replace(/[^\w.~-]/gu, (character) => {
    const code = character.codePointAt(0)!;
    // A lone surrogate has no UTF-8, so it gets the three bytes that its number would have.
    const bytes = character.isWellFormed()
      ? Buffer.from(character)
      : Buffer.from([0xed, 0x80 | (code >> 6 & 0x3f), 0x80 | (code & 0x3f)]);
    return bytes.toString("hex").toUpperCase().replace(/../g, "%$&");
  });
}

/** A base that the user gave, ending in a separator. */
export function checkedBase(base: string): string {
  const scheme = ABSOLUTE_IRI.exec(base)?.[1];
  // JSON-LD would read an IRI whose scheme is one of the prefixes as a short name.
  if (!scheme || Object.hasOwn(PREFIXES, scheme) || base.split("#").length > 2) {
    throw usage(`Cannot use the base: it must be an absolute IRI, such as https://example.org/id/, received "${base}"`);
  }
  return /[/#:]$/.test(base) ? base : `${base}/`;
}

/** The base of a catalog for which none is given. */
export function defaultBase(catalogId: string): string {
  return `https://statcat-suite.github.io/id/catalog/${pathPart(catalogId)}/`;
}

const versionPath = ({ restore_epoch, seq }: VersionId): string => `${restore_epoch}/${seq}`;

/** Names things under one base. */
export class Iris {
  /** The product that each UUID was first seen in. */
  #owners = new Map<string, string>();
  #digest = Buffer.alloc(32);

  constructor(readonly base: string) {}

  version(id: VersionId): string {
    return `${this.base}inventory/${versionPath(id)}`;
  }

  activity(id: VersionId): string {
    return `${this.base}history/${versionPath(id)}`;
  }

  expiry(plan: number): string {
    return `${this.base}expiry/${plan}`;
  }

  product(productId: string): string {
    return `${this.base}product/${pathPart(productId)}`;
  }

  /** An id that is not a UUID, or that another product has used, names an edition only within its product. */
  edition(productId: string, editionId: string): string {
    if (!this.#owners.has(editionId) && UUID.test(editionId)) this.#owners.set(editionId, productId);
    return this.#owners.get(editionId) === productId
      ? SHARED_NAMESPACES.uuid + editionId
      : `${this.product(productId)}/edition/${pathPart(editionId)}`;
  }

  state({ productId, id }: { productId: string; id: string }, entered: VersionId): string {
    return `${this.base}state/${pathPart(productId)}/${pathPart(id)}/${versionPath(entered)}`;
  }

  claim(productId: string, editionId: string): string {
    return `${this.base}claim/${pathPart(productId)}/${pathPart(editionId)}`;
  }

  leaf(productId: string, id: VersionId): string {
    return `${this.base}leaf/${pathPart(productId)}/${versionPath(id)}`;
  }

  bytes(sha256: string): string {
    this.#digest.write(sha256, "hex");
    return SHARED_NAMESPACES.sha256 + this.#digest.toString("base64url");
  }

  actor(actor: string): string {
    return `${this.base}agent/${pathPart(actor)}`;
  }

  producer({ name, version }: Producer): string {
    return name === "statcatlib"
      ? `${SHARED_NAMESPACES.pypi}statcatlib@${pathPart(version)}`
      : `${this.base}software/${pathPart(name)}/${pathPart(version)}`;
  }
}
