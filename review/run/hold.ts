/** Lets a person place a hold at any moment, even in a form that the run has moved past. */

import { AnnalsError, isRefusal, refused, unfinished } from "../../lib/base/errors.ts";
import { storeHolds } from "../findings/privilege.ts";
import { privilegeRulings } from "../gates/decisions.ts";
import type { Form } from "../gates/forms.ts";
import { loadSession, type Session } from "../state/session.ts";
import { confirm } from "./confirm.ts";

type Signing = Parameters<typeof confirm>[1];

/** Whether a form rules on privilege. Such a form does not wait for a changed room to be scanned. */
export function rulesOnPrivilege(form: Form): boolean {
  return form.gate !== 2 && (form.privilege ?? []).some(({ ruling }) => ruling !== null);
}

/** Whether a person has entered anything in a form but rulings on privilege. */
function decidesMore(form: Exclude<Form, { gate: 2 }>): boolean {
  if (form.gate === 3) return true;
  return form.scans.some(({ ruling }) => ruling) || !!form.details?.length || !!form.touched?.length;
}

/** Like `confirm`. If the form is refused as out of date, its rulings of privileged are recorded all the same. */
export async function confirmOrHold(session: Session, signing: Signing): ReturnType<typeof confirm> {
  const [{ form }, recorded] = [signing, session.decisions.length];
  try {
    return await confirm(session, signing);
  } catch (error) {
    const isOutdated = isRefusal(error);
    if (!isOutdated || form.gate === 2 || session.decisions.length > recorded) throw error;
    const rulings = (form.privilege ?? []).filter(({ ruling }) => ruling !== null);
    const privilege = rulings.filter(({ ruling }) => ruling === "privileged");
    if (privilege.length === 0) throw error;
    const holding = { gate: 3 as const, plan_id: form.plan_id, seen: form.seen, privilege, findings: [] };
    const held = await confirm(session, { ...signing, form: holding });
    if (held.changes.length === 0) throw error;
    const rest = error.message.replace("Nothing was recorded", "Nothing else was recorded");
    if (decidesMore(form) || rulings.length > privilege.length) {
      throw refused(`${rest}. The rulings of privileged in it were recorded`);
    }
    session.notices.push(`Only the rulings of privileged were recorded. ${rest}.`);
    return held;
  }
}

/**
 * For a form that could not be recorded, perhaps because jobs are running and have the lock. A hold needs none, and the
 * jobs look for one before each is sent. Returns the error to report.
 */
export async function holdMeanwhile(folder: string, { form, error }: { form: Form; error: unknown }): Promise<unknown> {
  if (form.gate === 2 || !(error instanceof AnnalsError) || error.failure !== "unfinished") return error;
  const session = await loadSession(folder);
  const [files, ruled] = [session.inventory.manifest.documents, privilegeRulings(session.decisions)];
  const ids = (form.privilege ?? []).filter(({ ruling }) => ruling === "privileged").map((row) => row.document_id)
    .filter((id) => files.some((file) => file.id === id));
  // A hold alone does not outweigh an earlier ruling.
  const holdable = ids.filter((id) => (ruled.get(id)?.ruling ?? "privileged") === "privileged");
  await storeHolds(session, holdable);
  if (ids.length === 0) return error;
  return unfinished(
    holdable.length === ids.length
      ? `${error.message}. The files that you rule privileged are held from now on; hand in the form again later`
      : `${error.message}. A file that was released earlier can still be sent: stop the jobs, and hand in the form again`,
  );
}
