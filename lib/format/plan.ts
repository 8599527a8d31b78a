/** The deletion log: each expiry's plan, and the entry that says what it really deleted. */

import { ROOT_ID_SHAPE } from "./catalog.ts";
import { donePath, planPath, type RootId } from "./paths.ts";
import { is, knownFields, parseStored, reading, type Shape } from "./shape.ts";

/** An object that nothing can rebuild, kept in the plan that sweeps it: as text if it is UTF-8. */
export type Salvage = { path: string; text: string } | { path: string; base64: string };

/** What an expiry is about to delete. */
export interface Plan {
  catalog_id: string;
  /** Its number in the deletion log, from 1. */
  plan: number;
  previous_plan_sha256: string | null;
  expired_at: string;
  actor: string;
  reason: string;
  /** The newest version when the plan was made. */
  head: RootId;
  expired_through: number;
  roots: RootId[];
  /** The paths of objects that a run at least `grace` later may sweep. */
  marks: string[];
  /** The paths of objects that an earlier plan marked, and this one deletes. */
  sweep: string[];
  salvage: Salvage[];
}

/** What an expiry really deleted. */
export interface Done {
  catalog_id: string;
  plan: number;
  plan_sha256: string;
  done_at: string;
  roots: RootId[];
  swept: string[];
}

const isRoots = is.listOf(is.object(ROOT_ID_SHAPE));

const PLAN_SHAPE: Shape<Plan> = {
  catalog_id: is.text,
  previous_plan_sha256: is.orNull(is.sha256),
  expired_at: is.instant,
  actor: is.text,
  reason: is.text,
  head: is.object(ROOT_ID_SHAPE),
  expired_through: is.count,
  roots: isRoots,
  marks: is.listOf(is.text),
  sweep: is.listOf(is.text),
  salvage: is.listOf(is.object({ path: is.text })),
};

const DONE_SHAPE: Shape<Done> = {
  catalog_id: is.text,
  plan_sha256: is.sha256,
  done_at: is.instant,
  roots: isRoots,
  swept: is.listOf(is.text),
};

/** Reads plan number `n`. */
export function decodePlan(bytes: Uint8Array, n: number): Plan {
  return reading(
    planPath(n),
    () => knownFields<Plan>(parseStored(bytes, 1), { ...PLAN_SHAPE, plan: (plan) => plan === n }),
  );
}

/** Reads the entry that closes plan number `n`. */
export function decodeDone(bytes: Uint8Array, n: number): Done {
  return reading(
    donePath(n),
    () => knownFields<Done>(parseStored(bytes, 1), { ...DONE_SHAPE, plan: (plan) => plan === n }),
  );
}
