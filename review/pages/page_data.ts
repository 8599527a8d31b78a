/** What a page hands to its script. Both sides import this, and nothing else of each other. */

import type { Link, Need } from "../families/link.ts";
import type { Framework } from "../framework/framework.ts";

/** What a person can decide on a page. */
export type Kind =
  | "link"
  | "scan"
  | "details"
  | "lane"
  | "framework"
  | "privilege"
  | "finding"
  | "signature"
  | "term"
  | "gap";

/** The values of an entry's controls, by their names. */
export type Fields = Record<string, string>;

/** The decision that last changed something. */
export interface LastChange {
  /** Its place among the run's decisions, counted from 1. */
  number: number;
  by: string;
  saved?: { page: string; at: string };
}

/** What a script needs of any gate's form. */
interface BlankForm {
  gate: number;
  plan_id: string;
  /** How many decisions the page knows of. */
  seen: number;
}

/** What every gate's script is given. */
export interface GateData<Form = BlankForm> {
  /** Set on a page that has a gate's form and is not that gate, so that it keeps drafts of its own. */
  name?: string;
  /** Names the room as the run first found it. It outlasts a new scan, and not a new run of another room. */
  origin: string;
  /** The blank form. */
  form: Form;
  /** When each page made the last save that was recorded, by the page's id. */
  recorded: Record<string, string>;
  /** By the keys in decisions' `changed`, each of which names a thing or one of its fields. */
  changed: Record<string, LastChange>;
}

/** The last decision that changed one field of an entry, or all of it. */
export function lastChangeOf(
  { changed }: GateData,
  { kind, key, name }: { kind: Kind; key: string; name: string },
): LastChange | undefined {
  const thing = `${kind === "scan" ? "details" : kind} ${key}`;
  const [whole, field] = [changed[thing], changed[`${thing} ${name}`]];
  return whole && whole.number > (field?.number ?? 0) ? whole : field;
}

/** What Gate 1's script is given. */
export interface MapData extends GateData<BlankForm & { edges: Link[] }> {
  /** The links that were proposed. */
  proposed: Link[];
  /** The wording of each relation. */
  relations: Record<string, string>;
  /** In the order of their cards on the page. */
  needs: Need[];
  fragments: string[];
}

/** What the framework's form is given. */
export interface FrameworkData {
  framework: Framework;
  /** The framework's id, by which a form that has fallen behind is known. */
  basis: string;
  client: string;
}

/** What the jobs of `review open` are doing. */
export interface Activity {
  isWorking: boolean;
  /** Whether they were last stopped by a failure. */
  hasFailed: boolean;
  /** Whether that was a failure of some jobs, without which the others can be done. */
  canGoOn: boolean;
  /** How far they have got, or why they stopped. */
  message: string;
}
