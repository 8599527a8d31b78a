/** What a page hands to its script. Both sides import these types, and nothing else of each other. */

import type { Link, Need } from "../families/link.ts";

/** What a person can decide on a page. */
export type Kind = "link" | "scan" | "details" | "lane" | "framework" | "privilege" | "finding";

/** The values of an entry's controls, by their names. */
export type Fields = Record<string, string>;

/** What every gate's script is given. */
export interface GateData<Form = { gate: number; plan_id: string }> {
  /** The blank form. */
  form: Form;
  /** When each page made the last save that was recorded, by the page's id. */
  recorded: Record<string, string>;
}

/** What Gate 1's script is given. */
export interface MapData extends GateData<{ gate: number; plan_id: string; edges: Link[] }> {
  /** The links that were proposed. */
  proposed: Link[];
  /** The wording of each relation. */
  relations: Record<string, string>;
  /** In the order of their cards on the page. */
  needs: Need[];
  fragments: string[];
}

/** What the jobs of `review open` are doing. */
export interface Activity {
  isWorking: boolean;
  /** Whether they were last stopped by a failure. */
  hasFailed: boolean;
  /** How far they have got, or why they stopped. */
  message: string;
}
