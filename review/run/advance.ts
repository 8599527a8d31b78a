/** Moves a run forward. */

import { refused, unlessDamaged } from "../../lib/base/errors.ts";
import { keepLastReport, listArtifacts, withdrawLastReport, writeArtifacts } from "../base/artifacts.ts";
import { stableJson } from "../base/files.ts";
import { addHolds, Holds, loadHolds, storeHolds } from "../findings/privilege.ts";
import { unitsOf } from "../findings/units.ts";
import { Form } from "../gates/forms.ts";
import { dispatch, type DispatchOptions } from "../jobs/dispatch.ts";
import type { Worker } from "../jobs/job.ts";
import { editionOf, keepIssued, withEdition } from "../state/issued.ts";
import type { Session } from "../state/session.ts";
import { isReviewed, type Reviewed, type State, stateOf } from "../state/state.ts";
import { artifactsOf, REPORT_PATHS } from "./derive.ts";

/** Told of each stored answer that was set aside because it was edited or no longer validates. */
export type OnDiscard = (path: string) => void;

/** Acts on any hold that a person has placed, from another command, since the run was opened. */
async function takeUpHolds(session: Session): Promise<void> {
  await addHolds(session, await loadHolds(session.run));
}

/** The run's state, after setting aside invalid answers and, if asked, giving parked jobs another chance. */
export async function resume(
  session: Session,
  { retryParked = false, onDiscard }: { retryParked?: boolean; onDiscard?: OnDiscard } = {},
): Promise<State> {
  await takeUpHolds(session);
  const state = await stateOf(session);
  for (const path of await session.answers.discardInvalid()) onDiscard?.(path);
  if (!retryParked || state.parked.length === 0) return state;
  await session.answers.unpark(state.parked);
  return stateOf(session);
}

/** The documents of the units that are held, on the map as it stands. */
export function heldDocuments(session: Session, { gate }: State): string[] {
  const holds = new Holds(session);
  return [...holds.all(), ...gate ? holds.membersOf(unitsOf(gate.map)) : []];
}

/**
 * Brings the artifacts up to date. A report, once asked for, is there whenever the makers are done, and never goes
 * stale. `recorded` is a form that was just handed in, of which no copy need be kept.
 */
export async function publish(session: Session, { state, recorded }: { state: State; recorded?: Form }): Promise<void> {
  const { run, issued } = session;
  if (issued) await withdrawLastReport(run, heldDocuments(session, state));
  await storeHolds(session, session.screen.legends);
  await session.screen.keep();
  const withReport = issued !== null || (await listArtifacts(run)).includes(REPORT_PATHS.html);
  for (const path of await writeArtifacts(run, await artifactsOf(session, { state, withReport }))) {
    const form = recorded && Form.safeParse(await unlessDamaged(() => run.readJson(path))).data;
    if (form && stableJson(form) === stableJson(recorded)) await run.delete([path]);
    else session.notices.push(`a form that was edited has been replaced; what it held is in ${path}`);
  }
}

/** Writes the report, and makes it the one with which later reports are compared. */
export async function issueReport(session: Session, state: State, now = new Date()): Promise<Reviewed> {
  if (!isReviewed(state)) {
    throw refused('Cannot write the report: the makers have not finished a plan; see "annals review status"');
  }
  const { run } = session;
  // The day is the one on the reviewer's own calendar.
  const dated = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
  session.issued = withEdition(session.issued, { ...editionOf(session, state), dated });
  await keepIssued(run, session.issued);
  await publish(session, { state });
  const held = new Set(heldDocuments(session, state));
  const shown = [...session.documents.keys()].filter((id) => !held.has(id));
  await keepLastReport(run, { paths: Object.values(REPORT_PATHS), shown });
  return state;
}

/** Thrown in place of sending a job, when a hold has been placed since the jobs were listed. */
class NewHold extends Error {}

/** `worker`, for as long as nothing more is held than now. */
function untilNewHold(session: Session, worker: Worker): Worker {
  const held = session.holds.size;
  return async (job, signal) => {
    await takeUpHolds(session);
    if (session.holds.size > held) throw new NewHold();
    signal.throwIfAborted();
    return worker(job, signal);
  };
}

/** Dispatches stage after stage until the run needs a person. Even if that fails, the artifacts are left current. */
export async function work(
  session: Session,
  options: DispatchOptions & { state: State; onDiscard?: OnDiscard },
): Promise<State> {
  let { state } = options;
  try {
    while (state.pending.length > 0) {
      try {
        const worker = untilNewHold(session, options.worker);
        await dispatch(state.pending, { ...options, worker, answers: session.answers });
      } catch (error) {
        if (!(error instanceof NewHold)) throw error;
      } finally {
        state = await resume(session, { onDiscard: options.onDiscard });
      }
    }
    return state;
  } finally {
    await publish(session, { state });
  }
}
