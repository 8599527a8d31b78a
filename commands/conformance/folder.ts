/** A case's files on disk. */

import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { refused } from "../../lib/base/errors.ts";
import { toBytes } from "../../lib/base/bytes.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { prettyValue } from "../../lib/format/json.ts";
import { DiskStore } from "../../lib/store/disk.ts";
import { walkFolder } from "../../lib/base/folder_walk.ts";
import { ioFailure, makeFolder, readLocal } from "../../lib/base/local.ts";
import { type Case, filesOf, type Whole } from "./cases.ts";
import type { Hashes } from "./judge.ts";

/** Writes new files below `folder`. They can be made again at any time, so they are not flushed as a catalog's are. */
export function writeFiles(folder: string, files: Map<string, Whole>): void {
  makeFolder(folder);
  for (const [name, content] of files) {
    const path = join(folder, name);
    makeFolder(dirname(path));
    try {
      Deno.writeFileSync(path, typeof content === "string" ? toBytes(content) : Buffer.from(content.base64, "base64"), {
        createNew: true,
      });
    } catch (error) {
      throw ioFailure(`write ${path}`, error);
    }
  }
}

/** Hashes every file below `folder` but the lock, which a writer may create even when it then refuses. */
export function hashFiles(folder: string): Hashes {
  const files = walkFolder(folder).filter(({ name }) => name !== "catalog/LOCK");
  return new Map(files.map(({ name, path }) => [name, sha256(readLocal(path))]));
}

/** Writes each case as a folder of its files, with its steps in `expected.json`. */
export async function writeCases(folder: string, cases: Case[]): Promise<void> {
  if ((await new DiskStore(folder).list("")).length > 0) {
    throw refused(`Cannot write the cases to ${folder}: it must be empty or absent`);
  }
  for (const one of cases) {
    const { name, about, now } = one;
    const steps = one.steps.map((step) => ({ now, ...step }));
    writeFiles(join(folder, name), filesOf(one).set("expected.json", prettyValue({ name, about, steps }) + "\n"));
  }
}
