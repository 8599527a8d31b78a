/** Exports a catalog's history. It takes no lock, and writes nothing to the catalog. */

import { Buffer } from "node:buffer";
import { SEE_VERIFY, stopAtErrors } from "../base/findings.ts";
import type { Store } from "../store/store.ts";
import { csv } from "./csv.ts";
import { type Excerpt, readExcerpt, type Selection } from "./excerpt.ts";
import { checkedBase, defaultBase, Iris } from "./iris.ts";
import { Graph } from "./mapping.ts";
import { provJson } from "./prov_json.ts";
import { jsonld, ntriples, turtle } from "./rdf.ts";
import { flawsInHistory, type ProofOptions, proveForExport } from "./proved.ts";

const CHUNK_CHARS = 64 * 1024;

const SYNTAXES = { turtle, ntriples, jsonld, "prov-json": provJson };

/** The formats that programs read. The report, which people read, is made in `site/`. */
export type DataFormat = keyof typeof SYNTAXES | "csv";

/** What to export, and how. */
export interface DataExportOptions extends Selection, ProofOptions {
  format: DataFormat;
  /** What the IRIs of versions, products and agents start with. */
  base?: string;
}

/** An export that is ready to be written. Nothing more is read from the catalog. */
export interface Export {
  versions: number;
  stateChanges: number;
  /** Whether the HTML report says that verification failed, and that it found damage. */
  reportsDamage: boolean;
  /** Whether the verification succeeded. Only the HTML report is made when it did not. */
  ok: boolean;
  /** The document in UTF-8, made as it is asked for. */
  chunks(): AsyncGenerator<Uint8Array>;
}

/** Proves a catalog's history and prepares its export. Throws damage if the chain, a record or the anchor is wrong. */
export async function exportData(store: Store, options: DataExportOptions): Promise<Export> {
  const base = options.base === undefined ? undefined : checkedBase(options.base);
  const { format } = options;
  // Only the hash of a rebuilt root vouches for a record's actor, reason and time, so no version can be skipped.
  const { verified, anchored } = await proveForExport(store, options, { depth: "records" });
  stopAtErrors([...flawsInHistory(verified), ...anchored?.findings ?? []], "export the history", SEE_VERIFY);
  const excerpt = await readExcerpt(verified, options);
  if (format === "csv") return exportOf(excerpt, () => csv(excerpt));
  // Two branches use the same numbers for different versions.
  const start = (base ?? defaultBase(excerpt.catalogId)) + (options.branch ? `branch/${options.branch}/` : "");
  return exportOf(excerpt, () => SYNTAXES[format](new Graph(excerpt, new Iris(start))));
}

/** The export of a document that comes in `pieces`, and tells of `excerpt`. */
export function exportOf(excerpt: Excerpt | null, pieces: () => Iterable<string>): Export {
  const steps = excerpt?.steps ?? [];
  return {
    versions: steps.length,
    stateChanges: steps.reduce((sum, { moves }) => sum + moves.length, 0),
    reportsDamage: false,
    ok: true,
    async *chunks(): AsyncGenerator<Uint8Array> {
      let text = "";
      for (const piece of pieces()) {
        text += piece;
        if (text.length < CHUNK_CHARS) continue;
        yield Buffer.from(text);
        text = "";
      }
      yield Buffer.from(text);
    },
  };
}
