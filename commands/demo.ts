import { join } from "node:path";
import { refused, unfinished } from "../lib/base/errors.ts";
import { concat, toBytes, toText } from "../lib/base/bytes.ts";
import { shellWord } from "../lib/base/escape.ts";
import { rootPath } from "../lib/format/paths.ts";
import { DiskStore } from "../lib/store/disk.ts";
import { makeTemporaryFolder, streamLocal, walkFolder } from "../lib/base/local.ts";
import type { Call, Sink } from "./cli/command.ts";

/** Made-up figures: each folder is one edition of one product. */
const DATA: Record<string, string> = {
  "prices-jan/index.csv": "month,index\n2025-01,100.0\n",
  "prices-feb/index.csv": "month,index\n2025-01,100.0\n2025-02,100.4\n",
  "prices-mar/index.csv": "month,index\n2025-01,100.0\n2025-02,100.4\n2025-03,1009.0\n",
  "prices-mar-fixed/index.csv": "month,index\n2025-01,100.0\n2025-02,100.4\n2025-03,100.9\n",
  "prices-apr/index.csv": "month,index\n2025-01,100.0\n2025-02,100.4\n2025-03,100.9\n2025-04,101.1\n",
  "prices-may/index.csv": "month,index\n2025-01,100.0\n2025-02,100.4\n2025-03,100.9\n2025-04,101.1\n2025-05,101.3\n",
  "jobs-q4/employment.csv": "quarter,thousands\n2024-Q4,2031\n",
  "jobs-q1/employment.csv": "quarter,thousands\n2024-Q4,2031\n2025-Q1,2044\n",
};

/** Tells a catalog's story through the real commands. */
export async function run(call: Call): Promise<void> {
  const folder = call.args[0] ?? makeTemporaryFolder("annals-demo-");
  const files = new DiskStore(folder);
  if ((await files.list("")).length > 0) throw refused(`Cannot run the demo in ${folder}: it must be empty`);
  await files.create(Object.entries(DATA).map(([name, text]) => ({ path: `data/${name}`, content: toBytes(text) })));

  const demo = new Demo(call, folder);
  await release(demo);
  await expire(demo);
  await readBack(demo);
  await tamper(demo);
  const report = demo.path("report.html");
  demo.say("Write a report that an auditor can open in a browser.");
  await demo.run(["export", demo.catalog, "-o", report]);
  const site = await publish(demo);
  if (call.has("json")) return call.out.json({ folder, catalog: demo.catalog, report, site, commands: demo.commands });
  demo.say(
    `Done. The catalog is in ${demo.catalog}, and the report is ${report}`,
    `The published site is ${join(site, "index.html")}`,
  );
}

async function release(demo: Demo): Promise<void> {
  const { catalog } = demo;
  const data = (name: string): string => demo.path("data", name);
  demo.say("Release two products over four months. ANNALS_NOW sets the clock.");
  await demo.at("2025-01-06T09:00:00Z", ["init", catalog]);
  await demo.at("2025-02-03T08:30:00Z", [
    "seal",
    catalog,
    "prices",
    data("prices-jan"),
    "jobs",
    data("jobs-q4"),
    "-m",
    "First editions",
  ]);
  await demo.at("2025-03-03T08:30:00Z", [
    "seal",
    catalog,
    "prices",
    data("prices-feb"),
    "--label",
    "feb",
    "-m",
    "February prices",
  ]);
  await demo.at("2025-04-01T08:30:00Z", [
    "seal",
    catalog,
    "prices",
    data("prices-mar"),
    "--label",
    "mar",
    "-m",
    "March prices",
  ]);

  demo.say("The March figure is wrong. Roll it back, and release a corrected edition.");
  await demo.at("2025-04-01T10:05:00Z", ["rollback", catalog, "prices", "-m", "Misplaced decimal point"]);
  await demo.at("2025-04-02T08:30:00Z", [
    "seal",
    catalog,
    "prices",
    data("prices-mar-fixed"),
    "--label",
    "mar-fixed",
    "-m",
    "March prices, corrected",
  ]);

  demo.say("Under embargo, an edition waits for its release time.");
  await demo.at("2025-04-22T09:00:00Z", ["embargo", catalog, "on"]);
  const releaseAt = ["--release-at", "2025-05-02T08:30:00Z"];
  await demo.at("2025-04-30T16:00:00Z", [
    "seal",
    catalog,
    "jobs",
    data("jobs-q1"),
    "prices",
    data("prices-apr"),
    ...releaseAt,
  ]);
  await demo.at("2025-05-02T08:30:00Z", ["release", catalog, "--due", "-m", "Scheduled release"]);

  demo.say("Verify it all, and read its history.");
  await demo.run(["verify", catalog]);
  await demo.run(["log", catalog]);
}

async function expire(demo: Demo): Promise<void> {
  const { catalog } = demo;
  demo.say("Months later, expire old versions. The first run deletes roots, and one after the grace period sweeps.");
  await demo.at("2025-08-01T02:00:00Z", ["compact", catalog]);
  await demo.at("2025-08-01T02:00:00Z", ["expire", catalog, "--keep-versions", "2"]);
  await demo.at("2025-08-02T02:00:00Z", ["expire", catalog, "--keep-versions", "2"]);

  demo.say("The root of version 5 is gone, and nothing is lost: it is rebuilt, and its hash checked.");
  await demo.run(["show", catalog, "--at", "2025-04-01"]);
  await demo.run(["verify", catalog]);
}

async function readBack(demo: Demo): Promise<void> {
  const { catalog } = demo;
  demo.say("Get the data back out: by date or by label, and checked against the history.");
  await demo.run(["ls", catalog, "prices"]);
  await demo.run(["cat", catalog, "prices", "index.csv", "--at", "2025-03-15"]);
  await demo.run(["diff", catalog, "prices@mar", "prices@mar-fixed", "--lines"]);
  await demo.run(["get", catalog, "prices@mar-fixed", "-o", demo.path("prices")]);

  demo.say("Someone still has the wrong March file. Its content says which edition it is.");
  await demo.run(["identify", catalog, demo.path("data", "prices-mar", "index.csv")]);
}

async function tamper(demo: Demo): Promise<void> {
  const copy = new DiskStore(demo.path("tampered"));
  const originals = walkFolder(demo.catalog).filter(({ name }) => name !== "LOCK");
  await copy.create(originals.map(({ name, path }) => ({ path: name, content: () => streamLocal(path) })));

  const figures = originals.map(({ name }) => name).filter((name) => name.endsWith("employment.csv")).sort()[0]!;
  const edits = [[figures, "2031", "2131"], [rootPath(4), "March prices", "Trial run"]] as const;
  demo.say(
    `Now tamper with a copy, ${copy.location}:`,
    ...edits.map(([path, from, to]) => `in ${path}, change "${from}" to "${to}".`),
  );
  for (const [path, from, to] of edits) {
    await copy.replace(path, toBytes(toText((await copy.read(path))!).replace(from, to)));
  }
  await demo.run(["verify", copy.location], { expect: 1 });
  await demo.run(["cat", copy.location, "jobs", "employment.csv", "--at", "2025-03-15"], { expect: 1 });
}

async function publish(demo: Demo): Promise<string> {
  const [{ catalog }, site, key] = [demo, demo.path("site"), demo.path("anchor.key")];
  demo.say("Publish a signed copy that any static host can serve. An edition that is under embargo stays out of it.");
  const waiting = ["--label", "may", "--release-at", "2025-09-01T08:30:00Z"];
  await demo.at("2025-08-04T09:00:00Z", ["seal", catalog, "prices", demo.path("data", "prices-may"), ...waiting]);
  await demo.run(["keygen", "stats.example.org", key]);
  const verifier = demo.commands.at(-1)!.output.trim();
  demo.say("Readers had the wrong March figures before there was a site, so it is told to carry that edition too.");
  await demo.run(["publish", catalog, site, "--key", key, "--with-withdrawn"]);
  await demo.run(["ls", site, "prices"]);

  demo.say("A reader needs only the site and the verifier key, and need not trust the host.");
  await demo.run(["verify", site, "--verifier", verifier]);
  await demo.run(["cat", site, "prices", "index.csv", "--verifier", verifier]);
  return site;
}

/** Prints each command as a shell would take it, and runs it. */
class Demo {
  readonly catalog: string;
  readonly commands: { command: string; exit_code: number; output: string }[] = [];
  #isQuiet: boolean;

  constructor(readonly call: Call, readonly folder: string) {
    this.catalog = this.path("catalog");
    this.#isQuiet = call.has("json");
  }

  path(...names: string[]): string {
    return join(this.folder, ...names);
  }

  say(...lines: string[]): void {
    if (this.#isQuiet) return;
    if (this.commands.length > 0) this.call.out.line();
    for (const line of lines) this.call.out.line(`# ${line}`);
  }

  at(now: string, argv: string[]): Promise<void> {
    return this.run(argv, { now });
  }

  async run(argv: string[], { now, expect = 0 }: { now?: string; expect?: number } = {}): Promise<void> {
    const { out, host } = this.call;
    const command = [...now ? [`ANNALS_NOW=${now}`] : [], "annals", ...argv.map(shellWord)].join(" ");
    const chunks: Uint8Array[] = [];
    const stdout: Sink = { isTerminal: false, write: (bytes) => chunks.push(new Uint8Array(bytes)) };
    if (!this.#isQuiet) out.line(`$ ${command}`);
    const exit_code = await this.call.annals(argv, {
      ...host,
      stdout,
      env: (name) => name === "ANNALS_NOW" ? now : host.env(name),
    });

    const output = toText(concat(chunks));
    this.commands.push({ command, exit_code, output });
    for (const line of this.#isQuiet ? [] : output.split("\n").slice(0, -1)) out.line(line);
    if (exit_code !== expect) {
      throw unfinished(`Cannot finish the demo: "${command}" ended with ${exit_code}, not ${expect}`);
    }
  }
}
