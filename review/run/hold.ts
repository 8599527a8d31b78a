/** Lets a person place a hold at any moment, even in a form that the run has moved past. */

import { AnnalsError, refused } from "../../lib/base/errors.ts";
import type { Form } from "../gates/forms.ts";
import type { Session } from "../state/session.ts";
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
    const isOutdated = error instanceof AnnalsError && error.failure === "refused";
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
