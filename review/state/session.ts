/** Opens a run: loads what it was given, and checks that none of it was changed. */

import { resolve } from "node:path";
import { damaged, usage } from "../../lib/base/errors.ts";
import { realPath } from "../../lib/base/local.ts";
import { driftedArtifacts } from "../base/artifacts.ts";
import { RunFiles } from "../base/files.ts";
import { type JournalEntry, readJournal } from "../base/journal.ts";
import { Memory } from "../base/memory.ts";
import { loadReviewPlan, type ReviewPlan } from "../findings/plan.ts";
import { followHolds, loadHolds, replacedPrivileged } from "../findings/privilege.ts";
import { Screen } from "../scan/screen.ts";
import { loadDecisions, type Matter } from "../gates/decisions.ts";
import { Answers } from "../jobs/answers.ts";
import { loadPages, type Pages, renderPages } from "../metadata/pages.ts";
import { distinctDocuments, loadReadPlan, recognisedToConfirm } from "../metadata/read_plan.ts";
import type { Inventory } from "../scan/manifest.ts";
import { changedSources, readSource } from "../scan/source.ts";
import { loadEvidence, loadManifest } from "../scan/stored.ts";
import { isReadAsImages } from "../text/surface.ts";
import { type Issued, loadIssued } from "./issued.ts";
import { keepUpgrade, loadUpgrade, type Upgrade } from "./upgrade.ts";

/** An open run. */
export interface Session extends Matter {
  /** The folder of source files, once each has been hashed again. Null in a session that only looks. */
  room: string | null;
  /** How the room differs from the scan, in words, if a session was let in all the same. */
  roomChanges?: string;
  reviewPlan: ReviewPlan | null;
  /** What reports have said. Null if none was ever asked for. */
  issued: Issued | null;
  /** What a run of annals 0.1.0 needs, to be read. */
  upgrade: Upgrade | null;
  /** What a person should be told of what this session did. */
  notices: string[];
  /** The journal as it was when the run was opened. */
  journal: JournalEntry[];
}

/** Loads a run without the lock, and without looking at its room. With `afresh`, the stored screen is not trusted. */
export async function loadSession(folder: string, { afresh = false, memory = new Memory() } = {}): Promise<Session> {
  const run = new RunFiles(folder);
  const inventory: Inventory = { manifest: await loadManifest(run), evidence: new Map() };
  memory.keepTo(inventory.manifest.corpus_id);
  const documents = distinctDocuments(inventory.manifest);
  const pages = new Map<string, Pages>();
  for (const [id, document] of documents) {
    const record = await loadEvidence(run, document);
    if (record) inventory.evidence.set(id, record);
    const rendered = isReadAsImages(document) && await loadPages(run, id);
    if (rendered) pages.set(id, rendered);
  }
  const journal = await readJournal(run);
  const reviewPlan = await loadReviewPlan(run);
  const decisions = await loadDecisions(run, journal);
  const flagged = await loadHolds(run);
  const screen = await Screen.open(run, { manifest: inventory.manifest, afresh, memory });
  const matter: Matter = {
    run,
    inventory,
    documents,
    readPlan: await loadReadPlan(run, inventory),
    decisions,
    holds: new Set([
      ...flagged,
      ...screen.legends,
      ...reviewPlan?.legends ?? [],
      ...replacedPrivileged({ inventory, decisions }),
    ]),
    screen,
    pages,
    answers: new Answers(run, memory),
    memory,
    formerFindings: {},
  };
  await followHolds(matter);
  const upgrade = await loadUpgrade(matter, reviewPlan);
  matter.answers.formerIds = upgrade?.jobs ?? {};
  matter.formerFindings = upgrade?.findings ?? {};
  return { ...matter, room: null, reviewPlan, issued: await loadIssued(run), upgrade, notices: [], journal };
}

/** Where the last scan found the room, from the run and from the top of the disk. */
function scannedPlaces({ run, journal }: Session): string[] {
  const scanned = journal.findLast(({ event }) => event === "scanned")?.rooms as string[] | undefined;
  return scanned?.map((path) => resolve(run.folder, path)) ?? [];
}

/** The room: the one `given`, or else where the last scan found it. */
export function findRoom(session: Session, given: string | undefined): string {
  const places = given ? [given] : scannedPlaces(session);
  const room = places.find((path) => realPath(path) !== null);
  if (room) return room;
  const where = places.length > 0 ? `${places.at(-1)} does not exist` : "the journal does not say where they are";
  throw usage(`Cannot check the source files: ${where}; name their folder with --room`);
}

const andOthers = ([first, ...rest]: string[]): string => rest.length ? `${first} and ${rest.length} more` : first!;

const changesInWords = (paths: string[]): string =>
  `${andOthers(paths)} ${
    paths.length > 1 ? "were" : "was"
  } changed, added or removed after the scan; undo that, or scan again`;

/** What the names and sizes of the room's files show to have changed, in words. Null also if the room is not at hand. */
export async function glanceAtRoom(session: Session): Promise<string | null> {
  if (session.room !== null) return null;
  if (session.roomChanges) return session.roomChanges;
  const room = scannedPlaces(session).find((path) => realPath(path) !== null);
  const changed = room ? await changedSources(room, session.inventory.manifest, { glance: true }).catch(() => []) : [];
  return changed.length > 0 ? changesInWords(changed) : null;
}

/** Renders the pages that a model or a person will need to see, of each scan that has none yet. */
export async function renderScans(session: Session, room: string): Promise<void> {
  const toConfirm = new Set(recognisedToConfirm(session));
  for (const [id, document] of session.documents) {
    if (!isReadAsImages(document) && !toConfirm.has(id)) continue;
    if ((session.pages.get(id) ?? await loadPages(session.run, id))?.reason === null) continue;
    const pages = await renderPages(session.run, { document, bytes: await readSource(room, document) });
    // A model is given a recognised scan as text, so its pages are for the person only.
    if (isReadAsImages(document)) session.pages.set(id, pages);
  }
}

/** Which run to open. `despiteRoom` is for a person's ruling, which must not wait for the room to be scanned again. */
export interface Opening {
  folder: string;
  room?: string;
  despiteRoom?: boolean;
  memory?: Memory;
}

async function openForWriting({ folder, room: given, despiteRoom, memory }: Opening): Promise<Session> {
  const session = await loadSession(folder, { memory });
  const room = findRoom(session, given);
  const changed = await changedSources(room, session.inventory.manifest);
  if (changed.length > 0 && !despiteRoom) throw damaged(`Cannot use the room: ${changesInWords(changed)}`);
  const drifted = await driftedArtifacts(session.run);
  if (drifted.length > 0) {
    throw damaged(`Cannot use ${andOthers(drifted)}: it is not what annals wrote; delete it, and it is made again`);
  }
  await keepUpgrade(session, session.upgrade);
  if (changed.length > 0) return { ...session, roomChanges: changesInWords(changed) };
  await renderScans(session, room);
  return { ...session, room };
}

/** Runs `action` as a run's only writer, after checking its source files and artifacts and rendering its scans. */
export async function withSession<T>(opening: Opening, action: (session: Session) => Promise<T>): Promise<T> {
  const run = new RunFiles(opening.folder);
  // Taking the lock would create a folder that was mistyped.
  await loadManifest(run);
  return run.locked(async () => action(await openForWriting(opening)));
}
