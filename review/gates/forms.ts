/** The files in which a person hands in decisions. The gate pages save them, and they can be written by hand. */

import { z } from "zod";
import { DOC_TYPES } from "../evidence/metadata.ts";
import { RELATIONS } from "../families/edge.ts";
import { BANDS } from "../framework/framework.ts";
import { isoDate } from "../metadata/read_standing.ts";
import { STANDING_ROWS } from "./standing.ts";

const name = z.string().trim().min(1);

const common = {
  plan_id: z.string(),
  seen: z.number().int().min(0).optional().describe("How many decisions the run had when the form was made"),
  saved: z.strictObject({ page: z.string(), at: z.iso.datetime() }).optional().describe("Set by a page that saves"),
};

/** A detail that is left out stays as it is. */
const details = {
  id: z.string(),
  doc_type: z.enum(DOC_TYPES).optional(),
  title: name.nullable().optional(),
  dated: isoDate.refine((date) => date >= "1800", "expected a year of four digits, such as 2024").nullable().optional(),
  parties: z.array(name).optional(),
};

const about = z.string().optional().describe("What the row is about, for whoever fills it in. It is not read.");

const Privilege = z.array(z.strictObject({
  about,
  document_id: z.string(),
  ruling: z.enum(["privileged", "not-privileged", "released"]).nullable(),
}));

const MapForm = z.strictObject({
  gate: z.literal(1),
  ...common,
  edges: z.array(z.strictObject({ src: z.string(), dst: z.string(), relation: z.enum([...RELATIONS, "related"]) })),
  touched: z.array(z.string()).optional().describe("Set by a page: the only links that it means to add or remove"),
  scans: z.array(z.strictObject({ ...details, ruling: z.enum(["confirm", "reject"]).nullable() })),
  details: z.array(z.strictObject(details)).optional(),
  privilege: Privilege.optional(),
  ...STANDING_ROWS,
  approve_deferred: z.boolean(),
});

const FrameworkForm = z.strictObject({
  gate: z.literal(2),
  ...common,
  ruling: z.enum(["approve", "revise"]).nullable(),
  note: z.string().optional(),
});

const RulingsForm = z.strictObject({
  gate: z.literal(3),
  ...common,
  privilege: Privilege,
  findings: z.array(z.strictObject({
    about,
    finding_id: z.string(),
    ruling: z.enum(["present", "deleted", "absent", "unresolved", "none"]).nullable(),
    band: z.enum(BANDS).nullable(),
    value: z.string().nullable().optional(),
    no_value: z.boolean().optional().describe("True clears the value, also the model's"),
    note: z.string().optional(),
  })),
});

/** Any gate's form. A ruling of null leaves things as they are. */
export const Form = z.discriminatedUnion("gate", [MapForm, FrameworkForm, RulingsForm]);

/** Any gate's form. */
export type Form = z.infer<typeof Form>;

/** One gate's form. */
export type FormOf<G extends Form["gate"]> = Extract<Form, { gate: G }>;
