/** A catalog and its published copy, for the tests of what a copy must not hold. */

import { Buffer } from "node:buffer";
import { filesOf } from "./catalogs.ts";
import { annals, ok, writeFiles } from "./cli.ts";

/** A catalog, a key and a place for the copy, worked on through the command line. */
export interface SiteOnDisk {
  catalog: string;
  site: string;
  key: string;
  verifier: string;
  /** Seals an edition of the product `p`, and returns its id. */
  seal(label: string, files: Record<string, string>, ...flags: string[]): Promise<string>;
  publish(...flags: string[]): Promise<unknown>;
  /** The codes of what `verify` finds in the copy. */
  codes(): Promise<string[]>;
}

/** Makes them in `top`. */
export async function siteOnDisk(top: string): Promise<SiteOnDisk> {
  const [catalog, site, key] = [`${top}/catalog`, `${top}/site`, `${top}/key`];
  await ok(["init", catalog]);
  return {
    catalog,
    site,
    key,
    verifier: (await ok(["keygen", "example.org", key])).stdout.trim(),
    async seal(label, files, ...flags) {
      const folder = writeFiles(`${top}/${label}`, files);
      const { changes } = (await ok(["seal", catalog, "p", folder, "--label", label, "--json", ...flags])).json();
      return changes.find(({ from }: { from: string | null }) => from === null).edition_id;
    },
    publish: async (...flags) => (await ok(["publish", catalog, site, "--json", ...flags])).json(),
    codes: async () =>
      (await annals(["verify", site, "--json"])).json().findings.map(({ code }: { code: string }) => code),
  };
}

/** The files of a folder, or the objects, that have any of `secrets` in their name or their bytes. */
export function holders(place: string | Map<string, Uint8Array>, secrets: string[]): string[] {
  return [...typeof place === "string" ? filesOf(place) : place].flatMap(([path, bytes]) => {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    return secrets.some((secret) => path.includes(secret) || buffer.includes(secret)) ? [path] : [];
  });
}
