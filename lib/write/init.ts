import { TEMPORARY_NAME } from "../base/content.ts";
import { AnnalsError, refused, unfinished } from "../base/errors.ts";
import { Linker } from "../chain/link.ts";
import { listHistory } from "../chain/listing.ts";
import { exists, storedRootId } from "../chain/objects.ts";
import { readOwn, readRecords } from "../chain/records.ts";
import { encodeCatalog, newCatalog } from "../format/catalog.ts";
import { CATALOG_PATH, CURRENT_PATH, rootPath } from "../format/paths.ts";
import { uuidAt } from "../format/time.ts";
import { nowUs } from "../store/clock.ts";
import { createAll, type Store } from "../store/store.ts";
import { type Committed, createRoot, eventOf, prepare } from "./commit.ts";
import { Draft } from "./draft.ts";
import { advanceCurrent, checkWritable, withLock, type WriteOptions } from "./writer.ts";

/** What an `init` that was cut short leaves, and what file systems put in an empty folder. */
const HARMLESS_NAMES = ["LOCK", CURRENT_PATH, "history", "inventory", "lost+found", ".DS_Store"];

/**
 * Makes an empty catalog, at version 1. `catalog.json` comes last, so until then a second run finishes the job.
 *
 * @example
 * ```ts
 * await init(await openStore("new-catalog"), { actor, embargo: true });
 * ```
 */
export async function init(store: Store, options: WriteOptions & { embargo?: boolean }): Promise<Committed> {
  checkWritable(store);
  await checkEmpty(store);
  return await withLock(store, options, async () => {
    await checkEmpty(store);
    const first = await writtenBefore(store) ?? await writeFirst(store, options);
    await advanceCurrent(store, first.record);
    await createAll(store, [{ path: CATALOG_PATH, content: encodeCatalog(newCatalog(first.record.catalog_id)) }]);
    return first;
  });
}

async function checkEmpty(store: Store): Promise<void> {
  const cannot = (why: string): AnnalsError => refused(`Cannot make a catalog in ${store.location}: ${why}`);
  const namesIn = async (folder: string): Promise<string[]> =>
    (await store.list(folder)).map(({ name }) => name).filter((name) => !TEMPORARY_NAME.test(name));
  const names = await namesIn("");
  if (names.includes(CATALOG_PATH)) throw cannot("it is one already");
  const other = names.find((name) => !HARMLESS_NAMES.includes(name));
  if (other !== undefined) throw cannot(`it must be empty, and holds ${JSON.stringify(other)}`);
  const { records, segments } = await listHistory(store);
  const isUsed = (await namesIn("inventory")).some((name) => `inventory/${name}` !== rootPath(1)) ||
    (await namesIn("history")).some((name) => name !== "0") || segments.length > 0 ||
    records.some(({ seq }) => seq > 1);
  if (isUsed) throw cannot(`it holds what is left of one. Run "annals repair" to bring its ${CATALOG_PATH} back.`);
}

/** Version 1, if an earlier run got as far as its root. */
async function writtenBefore(store: Store): Promise<Committed | null> {
  if (!await exists(store, rootPath(1))) return null;
  const id = await storedRootId(store, 1);
  const link = id && await readOwn(store, id);
  for await (const [{ record_sha256 }, record] of readRecords(store, link ? [link] : [])) {
    return { record, record_sha256, changes: [] };
  }
  throw refused(`Cannot make a catalog in ${store.location}: it must be empty, and holds ${rootPath(1)}`);
}

async function writeFirst(store: Store, options: WriteOptions & { embargo?: boolean }): Promise<Committed> {
  const createdAtUs = await nowUs(store, options);
  // An earlier run may have left a record, which this one's root could have the same name as.
  const [orphan] = (await listHistory(store)).records;
  const earlier = orphan && await readOwn(store, orphan);
  const catalogId = earlier?.catalog_id ?? uuidAt(createdAtUs);
  const draft = new Draft(null, { restore_epoch: 0, seq: 1, createdAtUs });
  draft.embargo = options.embargo ?? false;
  const event = eventOf("init", options);
  const prepared = await prepare(draft, { store, before: null, linker: new Linker(catalogId), event });
  await createAll(store, prepared.stages.flat());
  if (!await createRoot(store, prepared.root)) {
    throw unfinished(`Cannot make a catalog in ${store.location}: another writer is making one`);
  }
  return prepared;
}
