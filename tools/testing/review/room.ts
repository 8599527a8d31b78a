/** Small rooms, and a run to drive through them, for the pipeline's tests. */

// deno-lint-ignore-file no-explicit-any
import { Buffer } from "node:buffer";
import { strFromU8, unzipSync } from "fflate";
import { fileURLToPath } from "node:url";
import { walkFolder } from "../../../lib/base/folder_walk.ts";
import { annals, ok, type Ran, tempFolder, writeFiles } from "../cli.ts";
import type { Job } from "../../../review/jobs/job.ts";
import { resume, work } from "../../../review/run/advance.ts";
import { hexOf } from "../../../review/base/files.ts";
import { withSession } from "../../../review/state/session.ts";
import { standIn } from "./stand_in.ts";

/** The stand-in model, as a `--worker` command. */
export const STAND_IN = `"${Deno.execPath()}" run --no-check --no-config "${
  fileURLToPath(new URL("./stand_in.ts", import.meta.url))
}"`;

/** A picture in which no words can be recognised, so that it is read as an image. */
export const SCAN = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAMAAAAECAAAAABuRtrbAAAAD0lEQVR4nGM4c+YMAxIGAEyQCZHwlwNtAAAAAElFTkSuQmCC",
  "base64",
);

/** A short contract that the stand-in can read. */
export function contract(
  title: string,
  { date = "March 1, 2021", parties = "Alder Mills, Inc. and Birch Foods LLC", body = "" } = {},
): string {
  const opening = `This ${title} is made as of ${date} by and between ${parties} (the "Parties").`;
  return `${title.toUpperCase()}\n\n${opening}\n\n${body}\n\nIN WITNESS WHEREOF, the Parties have signed it.\n`;
}

/** A family of three, one link of which needs a resolver; a lone contract; and a file that cannot be read. */
export const ROOM: Record<string, string | Uint8Array> = {
  "alder/supply.txt": contract("Supply Agreement", {
    body: "Assignment. Neither party may assign without consent.\n\nGoverning law. Ohio law governs this contract.",
  }),
  "alder/amendment.txt": contract("First Amendment", {
    date: "June 2, 2022",
    body: "It amends the Supply Agreement dated March 1, 2021.",
  }),
  "alder/order.txt": contract("Statement of Work", { date: "July 3, 2022", body: "It is under the Master Contract." }),
  "cedar/services.txt": contract("Services Agreement", {
    parties: "Cedar Labs, Inc. and Dogwood Freight LLC",
    body: "Exclusivity. Dogwood is the sole carrier in Maine.",
  }),
  "empty.txt": "",
};

/** Changes the stand-in's valid answer in place, or returns what to reply instead. */
export type Tamper = (answer: any, job: Job) => unknown;

/** A room and its run, in a folder that is removed at the end of the block. */
export class TestRun {
  #temp = tempFolder();
  readonly top = this.#temp.path;
  readonly room = `${this.top}/room`;
  readonly folder = `${this.top}/run`;
  /** Every job that {@link work} has sent. */
  readonly sent: Job[] = [];

  /** Scans `files`. By default nothing is banked, so that a test does not depend on the patterns. */
  static async scanned(files = ROOM, flags = ["--expand-bank"]): Promise<TestRun> {
    const run = new TestRun();
    await ok(["review", "scan", writeFiles(run.room, files), run.folder, "--jobs", "1", ...flags]);
    return run;
  }

  /** A run that has passed Gate 1 and has a sample plan of every unit. */
  static async planned(files = ROOM, flags: string[] = []): Promise<TestRun> {
    const run = await TestRun.scanned(files);
    await run.work();
    await run.confirm(1);
    await run.ok("plan", "commercial-diligence", "--size", "99", ...flags);
    return run;
  }

  /** Runs `annals review COMMAND RUN …`. */
  try(command: string, ...rest: string[]): Promise<Ran> {
    return annals(["review", command, this.folder, ...rest]);
  }

  /** Like {@link try} with `--json`, and returns what a command that must succeed printed. */
  async ok(command: string, ...rest: string[]): Promise<any> {
    return (await ok(["review", command, this.folder, ...rest, "--json"])).json();
  }

  /** Adds or replaces files of the room, and scans it again. */
  async rescan(files: typeof ROOM, flags = ["--expand-bank"]): Promise<void> {
    await ok(["review", "scan", writeFiles(this.room, files), this.folder, "--jobs", "1", ...flags]);
  }

  /** Plans with the last plan's framework, after `edit` has changed it. */
  replan(edit: (framework: any) => void, ...flags: string[]): Promise<any> {
    const { framework } = this.json("review-plan.json");
    edit(framework);
    Deno.writeTextFileSync(`${this.top}/framework.json`, JSON.stringify(framework));
    return this.ok("plan", `${this.top}/framework.json`, ...flags);
  }

  /** The row of the report's CSV for an issue, in the unit that is named after the file `path`. */
  row({ path, issue }: { path: string; issue: string }): Record<string, string> {
    const rows: string[][] = [[]];
    for (
      const [, cell, end] of this.text("report/findings.csv").slice(1).matchAll(/("(?:[^"]|"")*"|[^,\r]*)(,|\r\n)/g)
    ) {
      rows.at(-1)!.push(cell!.replace(/^"|"$/g, "").replaceAll('""', '"'));
      if (end !== ",") rows.push([]);
    }
    return rows.map((cells) => Object.fromEntries(cells.map((cell, i) => [rows[0]![i], cell])))
      .find((row) => row.unit_file === path && row.issue_id === issue)!;
  }

  /** Has the stand-in answer every job up to the next gate, and returns the status. */
  async work(tamper?: Tamper, concurrency = 4): Promise<any> {
    const worker = async (job: Job): Promise<string> => {
      this.sent.push(job);
      const answer = standIn(job);
      const instead = await tamper?.(answer, job);
      return typeof instead === "string" ? instead : JSON.stringify(answer);
    };
    await withSession({ folder: this.folder }, async (session) => {
      const options = { worker, source: "test", concurrency, timeoutMs: 60_000 };
      await work(session, { ...options, state: await resume(session) });
    });
    return this.ok("status");
  }

  /** Hands in a gate's form, after `fill` has changed it. */
  submitForm(gate: number, fill?: (form: any) => void): Promise<Ran> {
    const form = this.json(`gates/gate-${gate}.json`);
    fill?.(form);
    Deno.writeTextFileSync(`${this.top}/form.json`, JSON.stringify(form));
    return this.try("confirm", `${this.top}/form.json`, "--by", "A. Tester", "--json");
  }

  /** Like {@link submitForm}, which must succeed, and returns the status. */
  async confirm(gate: number, fill?: (form: any) => void): Promise<any> {
    const result = await this.submitForm(gate, fill);
    if (result.code !== 0) throw new Error(result.stderr);
    return result.json();
  }

  /** A file of the run. A workbook is unpacked, so that a search for a word finds it there too. */
  text(path: string): string {
    if (path.endsWith(".xlsx")) {
      return Object.values(unzipSync(Deno.readFileSync(`${this.folder}/${path}`))).map((part) => strFromU8(part)).join(
        "\n",
      );
    }
    return Deno.readTextFileSync(`${this.folder}/${path}`);
  }

  /** A JSON file of the run. */
  json(path: string): any {
    return JSON.parse(this.text(path));
  }

  /** Replaces the first `from` in a file of the run. */
  edit(path: string, [from, to]: [string | RegExp, string]): void {
    const edited = this.text(path).replace(from, to);
    if (edited === this.text(path)) throw new Error(`${path} does not hold ${from}`);
    Deno.writeTextFileSync(`${this.folder}/${path}`, edited);
  }

  /** The paths of the run's files that start with `prefix`. */
  paths(prefix = ""): string[] {
    return walkFolder(this.folder).map(({ name }) => name).filter((name) => name.startsWith(prefix)).sort();
  }

  /** The id of a file of the room. */
  id(path: string): string {
    return this.json("manifest.json").documents.find((document: any) => document.path === path).id;
  }

  /** The canonical record of a file of the room, or null. */
  metadata(path: string): any {
    const [found] = this.paths(`metadata/${hexOf(this.id(path))}`);
    return found ? this.json(found) : null;
  }

  [Symbol.dispose](): void {
    this.#temp[Symbol.dispose]();
  }
}
