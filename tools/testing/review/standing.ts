/** The rooms of `testdata/standing`, and scripted answers that take them through the real commands. */

// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { walkFolder } from "../../../lib/base/folder_walk.ts";
import type { Job } from "../../../review/jobs/job.ts";
import { PROJECT } from "../cli.ts";
import { type Tamper, TestRun } from "./room.ts";

/** The path of the contract in each room. */
export const SUPPLY = "Supply Agreement (executed).txt";

const DATE = String.raw`[A-Z][a-z]+ \d+, \d{4}`;
const iso = (date: string): string => new Date(`${date} UTC`).toISOString().slice(0, 10);

/** The files of one of the rooms. */
export function standingRoom(name: string): Record<string, string | Uint8Array> {
  const files = walkFolder(`${PROJECT}testdata/standing/${name}`);
  return Object.fromEntries(files.map(({ name, path }) => [name, Deno.readFileSync(path)]));
}

function reader({ text }: any): object {
  const title = text.match(/^(?:MASTER SUPPLY|AMENDMENT|NOTICE).*/m)?.[0];
  const doc_type = { M: "agreement", A: "amendment", N: "notice" }[title?.[0] as string] ?? "side-letter";
  const [day] = text.match(DATE);
  const dated = { value: iso(day), quote: day };
  const named = text.match(`Master Supply Agreement dated (${DATE})`);
  const ending = text.match(`terminates that agreement with effect from (${DATE})`);
  const runs = text.match(/This Agreement runs for (\w+ years)/);
  const legend = text.match(/^DRAFT.*/)?.[0];
  const term = ending
    ? { kind: "terminated", quote: ending[0], ends: iso(ending[1]), period: null, starts: null }
    : runs && { kind: "fixed", quote: runs[0], ends: null, period: runs[1], starts: dated };
  const relation = ending ? "terminates" : "amends";
  return {
    doc_type,
    title: title ? { value: title, quote: title } : null,
    dated,
    parties: ["Harbor Foods, Inc.", "Northwind Markets LLC"].map((value) => ({ value, quote: value })),
    references: named ? [{ relation, title: "Master Supply Agreement", dated: iso(named[1]), quote: named[0] }] : [],
    standing: {
      signing: legend ? { value: "draft", quote: legend } : { value: "signed", quote: "By: /s/ Tom Beck" },
      term,
      earlier_amendments: [...text.matchAll(`(Amendment No. \\d) dated (${DATE})`)]
        .map(([quote, title, day]) => ({ title, dated: iso(day), quote })),
    },
  };
}

const resolver = ({ src_record: src, dst_record: dst }: any): object =>
  src.doc_type === "side-letter" && dst.doc_type === "agreement"
    ? { relation: "side-letter-to", quote: src.quotes[0] }
    : { relation: "none", quote: null };

const NOTICE_CLAUSE =
  "Buyer may terminate this Agreement for any reason on one hundred eighty (180) days' written notice.";
const CAP_CLAUSE = "Each party's total liability under this Agreement shall not exceed $500,000.";

/** For each issue: its status, band, value and quotes, the main one first. */
type Script = Record<string, [string, string, string | null, ...string[]]>;

/** The answers from the contract alone. */
export const AS_SIGNED: Script = {
  "change-of-control": [
    "present",
    "high",
    null,
    "Supplier shall not make any Transfer",
    "includes any merger of Supplier",
  ],
  "termination": ["present", "low", "180 days", NOTICE_CLAUSE],
  "liability-cap": ["present", "low", "$500,000", CAP_CLAUSE],
  "governing-law": ["present", "low", "New York", "governed by the laws of the State of New York"],
};

/** The answers that take the place of those, where the documents have their quotes. */
export const AS_AMENDED: Script = {
  "termination": ["present", "high", "10 days", 'replacing "one hundred eighty (180)" with "ten (10)"', NOTICE_CLAUSE],
  "liability-cap": ["deleted", "high", null, "Section 4.1 of the Agreement is deleted in its entirety.", CAP_CLAUSE],
  "governing-law": ["present", "low", "Texas", "governed by the laws of the State of Texas"],
  "exclusivity": ["present", "medium", null, "Harbor will not sell frozen goods to any other grocer in Ohio"],
};

function maker({ lens, documents }: any, scripts: Script[]): object {
  const cite = (quote: string) => ({
    document_id: documents.find(({ text }: any) => text?.includes(quote))?.document_id,
    quote,
  });
  const results = lens.issues.map(({ id }: any) => {
    const found = scripts.map((script) => script[id]).find((one) => one && cite(one[3]!).document_id);
    const common = { issue_id: id, characterization: "As quoted.", position_after_amendments: "As quoted." };
    if (!found) return { ...common, status: "absent", document_id: null, quote: null, band: null, value: null };
    const [status, band, value, quote, ...more] = found;
    const role = id === "change-of-control" ? "definition" : "clause";
    return { ...common, status, band, value, ...cite(quote!), supporting: more.map((one) => ({ role, ...cite(one) })) };
  });
  return { results, privilege_candidates: [] };
}

/** It refutes a claim only if it is told of a later mention that the claim does not quote. */
function checker({ claim, second_look }: any): object {
  const missed = second_look?.mentions.find(({ document_id }: any) => document_id !== claim.document_id);
  return missed
    ? { verdict: "refuted", band: null, reason: "The amendment changed it.", ...missed }
    : { verdict: "confirmed", band: claim.band, reason: "It stands.", document_id: null, quote: null };
}

/** A run that is answered through `review jobs` and `review submit`. */
export class ScriptedRun extends TestRun {
  scripts: Script[] = [AS_AMENDED, AS_SIGNED];

  /** Scans `files`, and answers the jobs up to Gate 1. */
  static async read(files: ReturnType<typeof standingRoom>, tamper?: Tamper): Promise<ScriptedRun> {
    const run = new ScriptedRun();
    await run.rescan(files);
    await run.answer(tamper);
    return run;
  }

  /** Answers every job up to the next gate, and returns the status. */
  async answer(tamper?: Tamper): Promise<any> {
    for (let status = await this.ok("status");; status = await this.ok("status")) {
      if (status.next !== "jobs") return status;
      const folder = `${this.top}/jobs-${this.sent.length}`;
      await this.ok("jobs", "--out", folder);
      const answers = [];
      for (const { path } of walkFolder(folder).filter(({ name }) => name.endsWith(".job.json"))) {
        const job: Job = JSON.parse(Deno.readTextFileSync(path));
        this.sent.push(job);
        const ids = Object.entries(job.input).filter(([field]) => field in (job.schema.properties as object));
        const script: any = { reader, resolver, maker, checker };
        const answer = { ...Object.fromEntries(ids), ...script[job.kind](job.input, this.scripts) };
        await tamper?.(answer, job);
        answers.push(`${path}.answer`);
        Deno.writeTextFileSync(`${path}.answer`, JSON.stringify(answer));
      }
      assert.ok(answers.length > 0);
      const submitted = await this.try("submit", ...answers);
      if (!tamper) assert.equal(submitted.code, 0, submitted.stdout + submitted.stderr);
    }
  }

  /** Passes Gate 1 and Gate 2, reviews the room as of a date, and writes the report. */
  async review(asOf = "2025-01-01", tamper?: Tamper): Promise<void> {
    await this.confirm(1);
    await this.ok("plan", "commercial-diligence", "--as-of", asOf);
    await this.answer(tamper);
    await this.confirm(2, (form) => form.ruling = "approve");
    await this.replanned("--tier", "full");
  }

  /** Plans again, answers what that asks, and writes the report. Returns how many makers were asked. */
  async replanned(...flags: string[]): Promise<number> {
    const { plan } = await this.ok("plan", ...flags);
    await this.answer();
    await this.ok("report");
    return plan.makers.to_send;
  }

  /** The contract's row of the CSV for an issue. */
  result(issue: string): Record<string, string> {
    return this.row({ path: SUPPLY, issue });
  }
}
