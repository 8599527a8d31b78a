/** Checks a run again, from its source files. It writes nothing in the run. */

import { isDamage } from "../../lib/base/errors.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { driftedArtifacts, hashOf, isForm, listArtifacts } from "../base/artifacts.ts";
import { firstLook, mappingArtifacts } from "../families/first_look.ts";
import { Holds } from "../findings/privilege.ts";
import { READ_RESULTS_PATH } from "../metadata/merge.ts";
import { loadImages } from "../metadata/pages.ts";
import { READ_BY } from "../scan/manifest.ts";
import { loadOcrModels } from "../scan/ocr_models.ts";
import { idOf } from "../scan/room.ts";
import { changedSources, misreadSources } from "../scan/source.ts";
import { loadSurface } from "../scan/stored.ts";
import { coverageOf, type Label } from "../state/coverage.ts";
import { findRoom, loadSession, type Session } from "../state/session.ts";
import { isReviewed, type State, stateOf } from "../state/state.ts";
import { receiptHolds } from "../text/receipt.ts";
import { artifactsOf, LATE_PATHS, REPORT_PATHS, WRITER_PATH } from "./derive.ts";

/** Something that is not as it should be. */
export interface Fault {
  code: "source" | "stored" | "receipt" | "answer" | "artifact";
  message: string;
}

/** What a verification found. */
export interface Verified {
  ok: boolean;
  checked: { sources: number; receipts: number; answers: number; artifacts: number };
  faults: Fault[];
  /** What another version of annals made, and this one could not work out again. */
  not_repeated: string[];
  /** The labels that the run has earned. None, if there is a fault. */
  labels: Label[];
  /** How many findings quote recognised text. No check compares such a quote with its page. */
  recognised_quotes: number;
}

async function checkSources(
  session: Session,
  { room, verified }: { room: string; verified: Verified },
): Promise<void> {
  const { manifest } = session.inventory;
  const holds = new Holds(session);
  const shown = (path: string): string => holds.shownPath(path);
  const differing = await misreadSources(room, manifest, { models: await loadOcrModels(session.run) });
  const changed = new Set(differing.length > 0 ? await changedSources(room, manifest) : []);
  for (const path of differing) {
    if (!changed.has(path) && manifest.read_by !== READ_BY) {
      verified.not_repeated.push(
        `The reading of ${
          shown(path)
        }: annals ${manifest.read_by} read it otherwise, and its quotes were checked against that text`,
      );
      continue;
    }
    const what = changed.has(path) ? "was changed, added or removed after the scan" : "no longer reads as it did";
    verified.faults.push({ code: "source", message: `${shown(path)} ${what}` });
  }
  verified.checked.sources = manifest.documents.length;
}

/** Checks each stored text and image by hash, and each regex receipt against its text. */
async function checkStored(session: Session, verified: Verified): Promise<void> {
  for (const [id, document] of session.documents) {
    const surface = await loadSurface(session.run, document);
    const [image] = await loadImages(session.run, id);
    if (image && document.format === "image" && idOf(image.bytes) !== id) {
      verified.faults.push({ code: "stored", message: `The stored image of ${document.path} is another picture` });
    }
    const record = session.inventory.evidence.get(id);
    if (!record) continue;
    const { title, dated, parties } = record.evidence;
    for (const receipt of [title, dated, ...parties, ...record.references.map(({ receipt }) => receipt)]) {
      if (receipt === null) continue;
      verified.checked.receipts++;
      if (receiptHolds(surface, receipt)) continue;
      verified.faults.push({ code: "receipt", message: `A regex receipt of ${document.path} is not in its text` });
    }
  }
}

async function checkAnswers(
  { answers }: Session,
  { state, verified }: { state: State; verified: Verified },
): Promise<void> {
  for (const task of state.tasks.values()) {
    if ((await answers.outcomeOf(task)).state === "accepted") verified.checked.answers++;
  }
  for (const path of answers.invalid) {
    verified.faults.push({ code: "answer", message: `${path} was changed or no longer validates` });
  }
}

async function checkArtifacts(
  session: Session,
  { state, verified }: { state: State; verified: Verified },
): Promise<void> {
  const { run } = session;
  const listed = await listArtifacts(run);
  const withReport = listed.includes(REPORT_PATHS.html) || (await run.list("report")).length > 0;
  const wanted = await artifactsOf(session, { state, withReport });
  // A scan writes only its first look; the rest comes with the next command.
  const isJustScanned = !listed.includes(READ_RESULTS_PATH);
  if (isJustScanned) {
    for (const [path, text] of mappingArtifacts(firstLook(session.inventory))) {
      wanted.set(path, text);
    }
  }
  const writer = isJustScanned
    ? session.inventory.manifest.read_by
    : (await run.readJson<{ annals: string }>(WRITER_PATH))?.annals ?? session.inventory.manifest.read_by;
  const unrepeated: string[] = [];
  const faults = new Map((await driftedArtifacts(run)).map((path) => [path, "is not what annals wrote"]));
  for (const path of new Set([...wanted.keys(), ...listed, ...LATE_PATHS])) {
    if (isForm(path) || faults.has(path)) continue;
    const found = await hashOf(run, path);
    if (found === null && !listed.includes(path)) continue;
    verified.checked.artifacts++;
    if (found === (wanted.has(path) ? sha256(wanted.get(path)!) : null)) continue;
    if (writer !== READ_BY && found !== null && listed.includes(path)) unrepeated.push(path);
    else {faults.set(
        path,
        found === null ? 'is missing; "annals review run" makes it' : "does not follow from the answers",
      );}
  }
  if (unrepeated.length > 0) {
    const remedy = '"annals review run" writes them afresh';
    verified.not_repeated.push(
      `The making of ${
        unrepeated.join(", ")
      }: annals ${writer} wrote them, so only their hashes were checked; ${remedy}`,
    );
  }
  for (const [path, what] of faults) verified.faults.push({ code: "artifact", message: `${path} ${what}` });
}

/** Reads the room afresh, validates every answer again, works out every artifact, and compares all with the run. */
export async function verifyRun(folder: string, { room }: { room?: string } = {}): Promise<Verified> {
  const checked = { sources: 0, receipts: 0, answers: 0, artifacts: 0 };
  const verified: Verified = { ok: false, checked, faults: [], not_repeated: [], labels: [], recognised_quotes: 0 };
  try {
    const session = await loadSession(folder, { afresh: true });
    session.room = findRoom(session, room);
    await checkSources(session, { room: session.room, verified });
    await checkStored(session, verified);
    const state = await stateOf(session);
    await checkAnswers(session, { state, verified });
    await checkArtifacts(session, { state, verified });
    const coverage = isReviewed(state) ? coverageOf(session, state) : null;
    verified.recognised_quotes = coverage?.quotes.recognised ?? 0;
    if (verified.faults.length === 0) return { ...verified, ok: true, labels: coverage?.labels ?? [] };
  } catch (error) {
    if (!isDamage(error)) throw error;
    verified.faults.push({ code: "stored", message: error.message });
  }
  return verified;
}
