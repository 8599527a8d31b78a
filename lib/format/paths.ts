/** Where each thing is in a catalog. */

/** Names a version. A `seq` alone does not, because a restore can use one again. */
export interface VersionId {
  restore_epoch: number;
  seq: number;
}

/** Names a version and its root's bytes, which is enough to name its record. */
export interface RootId extends VersionId {
  root_sha256: string;
}

/** The catalog's identity and settings. */
export const CATALOG_PATH = "catalog.json";
/** The hint that says which version is the newest. */
export const CURRENT_PATH = "CURRENT";
/** Where StatCat's own history says how far it has expired, and names its newest segment. */
export const HISTORY_PATH = "inventory/HISTORY";
/** A catalog's own anchor, which `publish` keeps. */
export const ANCHOR_PATH = "anchor.txt";
/** The folder of all leaves. */
export const LEAVES_FOLDER = "inventory/leaves";
/** The folder of the deletion log. */
export const EXPIRY_FOLDER = "history/expiry";

/** The last version that a writer acknowledged, kept with the records so that it comes back with them. */
export const LATEST_PATH = "history/LATEST";
/** Says where annals stopped, on a catalog that it has handed back to StatCat. */
export const HANDED_BACK_PATH = "history/HANDED_BACK";
/** Holds the catalog's id from the start of a first `mirror` until it has written `catalog.json`. */
export const FIRST_MIRROR_PATH = "MIRRORING";
/** The folder of the branches that were set aside at a fork. */
export const BRANCHES_FOLDER = "history/branches";

/** The path of a branch that was set aside. */
export const branchPath = (name: string): string => `${BRANCHES_FOLDER}/${name}.jsonl`;
/** The folder of the claims of seals that are under way, or were cut short. */
export const CLAIMS_FOLDER = "sealing";

/** The path of a seal's claim after some renewals. */
export const claimPath = (id: string, renewals: number): string => `${CLAIMS_FOLDER}/${id}.${padded(renewals)}.json`;

/** The id of the seal whose claim is at `path`, if one is. */
export const claimIdOf = (path: string): string | undefined =>
  /^sealing\/([\da-f-]{36})\.\d{12}\.json$/.exec(path)?.[1];

/** A number as file names have it. */
export const padded = (n: number): string => String(n).padStart(12, "0");

/** `EPOCH:SEQ`, as users type it. */
export const versionName = ({ restore_epoch, seq }: VersionId): string => `${restore_epoch}:${seq}`;

/** Orders versions as the chain does. */
export const byChainOrder = (a: VersionId, b: VersionId): number => a.restore_epoch - b.restore_epoch || a.seq - b.seq;

/** Whether two ids name the same root. */
export const sameRoot = (a: RootId, b: RootId): boolean => byChainOrder(a, b) === 0 && a.root_sha256 === b.root_sha256;

/** Only the fields of a {@link RootId}. */
export const rootIdOf = ({ restore_epoch, seq, root_sha256 }: RootId): RootId => ({ restore_epoch, seq, root_sha256 });

/** The path of a root. */
export const rootPath = (seq: number): string => `inventory/${padded(seq)}.json`;

/** The path of a leaf. */
export const leafPath = (sha256: string): string => `${LEAVES_FOLDER}/${sha256}.json`;

/** The path of a record's own object. */
export const recordPath = (id: RootId): string =>
  `history/${id.restore_epoch}/${padded(id.seq)}.${id.root_sha256}.json`;

/** The path of the segment whose first record is `id`. */
export const segmentPath = (id: VersionId): string => `history/${id.restore_epoch}/segments/${padded(id.seq)}.jsonl`;

/** The folder of the objects that each hold all of a checkpoint's leaves. */
export const GATHERED_FOLDER = "history/leaves";

/** The path of the object that holds the leaves of the checkpoint `id`. */
export const gatheredPath = (id: VersionId): string => `${GATHERED_FOLDER}/${id.restore_epoch}.${padded(id.seq)}.zst`;

/** The path of an expiry's plan. */
export const planPath = (n: number): string => `${EXPIRY_FOLDER}/${padded(n)}.plan.json`;

/** The path of the entry that closes an expiry's plan. */
export const donePath = (n: number): string => `${EXPIRY_FOLDER}/${padded(n)}.done.json`;

/** The folder of an edition. */
export const editionFolder = (productId: string, editionId: string): string => `products/${productId}/${editionId}`;

/** The path of an edition's manifest. */
export const manifestPath = (productId: string, editionId: string): string =>
  `${editionFolder(productId, editionId)}/manifest.json`;

/** A version as users type it: its `seq` alone until the first restore. */
export function shortName(id: VersionId): string {
  return id.restore_epoch === 0 ? String(id.seq) : versionName(id);
}

/** The folder of every product's packs. */
export const ARCHIVE_FOLDER = "archive";

/** The path of a pack. */
export const packPath = (productId: string, name: string): string => `${ARCHIVE_FOLDER}/${productId}/${name}`;

/** The path of the hint that says which of a product's packs holds which edition. */
export const packListPath = (productId: string): string => packPath(productId, "packs.json");
