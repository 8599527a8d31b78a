import { join, sep } from "node:path";
import { concat, toBytes, toText } from "../lib/base/bytes.ts";
import { refused, unfinished } from "../lib/base/errors.ts";
import { shellWord } from "../lib/base/escape.ts";
import { walkFolder } from "../lib/base/folder_walk.ts";
import { makeTemporaryFolder, streamLocal } from "../lib/base/local.ts";
import { DiskStore } from "../lib/store/disk.ts";
import type { Call, Sink } from "./cli/command.ts";
import { DESCRIPTION, DESCRIPTOR, FIRST_RELEASE, LAST_RELEASE, releaseDay, tableOf } from "./demo/figures.ts";

const ADDRESS = "http://localhost:8000/";
const RELEASE_DAY = releaseDay(LAST_RELEASE);

/** Takes an invented table from dated files to a portal, through the real commands. */
export async function run(call: Call): Promise<void> {
  const folder = call.args[0] ?? makeTemporaryFolder("annals-demo-");
  const files = new DiskStore(folder);
  if ((await files.list("")).length > 0) throw refused(`Cannot run the demo in ${folder}: it must be empty`);
  await files.create(Object.entries(inputs()).map(([path, text]) => ({ path, content: toBytes(text) })));

  const demo = new Demo(call, folder);
  demo.show(`$ cd ${shellWord(folder)}`);
  await importPast(demo);
  await release(demo);
  const { site, verifier } = await publish(demo);
  await tamper(demo, site);
  const report = join(site, "history.html");
  if (call.has("json")) {
    return call.out.json({ folder, catalog: demo.catalog, report, site, verifier, commands: demo.commands });
  }
  demo.say(
    `Done. To see the portal, serve it with any web server and open ${ADDRESS}`,
    `  python3 -m http.server 8000 --bind 127.0.0.1 --directory ${shellWord(site)}`,
  );
}

/** What a publisher would have before annals: the past releases, and a draft and a final form of the next. */
function inputs(): Record<string, string> {
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  const texts: Record<string, string> = {
    "description.json": json(DESCRIPTION),
    "draft/sales.csv": tableOf(LAST_RELEASE, { slip: true }),
    "final/sales.csv": tableOf(LAST_RELEASE),
    "final/datapackage.json": json(DESCRIPTOR),
  };
  for (let release = FIRST_RELEASE; release < LAST_RELEASE; release++) {
    texts[`releases/sales_${releaseDay(release)}.csv`] = tableOf(release);
  }
  return texts;
}

async function importPast(demo: Demo): Promise<void> {
  const { catalog } = demo;
  demo.say(
    `An invented index of retail sales has had ${LAST_RELEASE - FIRST_RELEASE} monthly releases, each a dated file.`,
    "Bring them in. ANNALS_NOW sets the clock to the morning of the next.",
  );
  demo.setClock(`${RELEASE_DAY}T07:00:00Z`);
  await demo.run(["init", catalog]);
  await demo.run(["describe", catalog, demo.path("description.json")]);
  await demo.run(["import", catalog, "retail", demo.path("releases")]);
}

async function release(demo: Demo): Promise<void> {
  const { catalog } = demo;
  demo.say("The draft of the next release has a slip in it. With --strict, a warning would stop the job here.");
  await demo.run(["diff", catalog, "retail", demo.path("draft"), "--strict"], { expect: 3 });

  demo.say("The mended table is checked against its datapackage.json, and sealed.");
  demo.setClock(`${RELEASE_DAY}T09:30:00Z`);
  await demo.run(["seal", catalog, "retail", demo.path("final"), "--label", RELEASE_DAY, "-m", "November figures"]);
  demo.setClock();
}

async function publish(demo: Demo): Promise<{ site: string; verifier: string }> {
  const [site, key] = [demo.path("site"), demo.path("site.key")];
  demo.say("Publish a signed copy, with a portal, for any static host.");
  await demo.run(["keygen", "stats.example.org", key]);
  const verifier = demo.commands.at(-1)!.output.trim();
  await new DiskStore(demo.folder).create([{ path: "site.pub", content: toBytes(`${verifier}\n`) }]);
  await demo.run(["publish", demo.catalog, site, "--key", key, "--url", ADDRESS]);

  demo.say("A reader can ask for each value that a figure has had, and check the whole site against the key.");
  const signed = ["--verifier", demo.path("site.pub")];
  await demo.run(["revisions", site, "retail", "--where", "region=North", "--where", "month=2024-11", ...signed]);
  await demo.run(["verify", site, ...signed]);
  return { site, verifier };
}

async function tamper(demo: Demo, site: string): Promise<void> {
  const copy = new DiskStore(demo.path("tampered"));
  const originals = walkFolder(site).filter(({ name }) => name !== "LOCK");
  await copy.create(originals.map(({ name, path }) => ({ path: name, content: () => streamLocal(path) })));

  const path = originals.map(({ name }) => name).filter((name) => /^products\/.*\.csv$/.test(name)).sort()[0]!;
  demo.say("Someone changes one digit of an old release, in a copy of the site. It does not pass.");
  await copy.replace(path, toBytes(toText((await copy.read(path))!).replace(",9", ",8")));
  await demo.run(["verify", copy.location], { expect: 1 });
}

/** Prints each command as a shell would take it, and runs it. */
class Demo {
  readonly catalog: string;
  readonly commands: { command: string; exit_code: number; output: string }[] = [];
  #isQuiet: boolean;
  #now: string | undefined;

  constructor(readonly call: Call, readonly folder: string) {
    this.catalog = this.path("catalog");
    this.#isQuiet = call.has("json");
  }

  path(...names: string[]): string {
    return join(this.folder, ...names);
  }

  show(line: string): void {
    if (!this.#isQuiet) this.call.out.line(line);
  }

  /** A text as it reads from inside the demo's folder. */
  #fromInside(text: string): string {
    return text.replaceAll(` ${this.path(sep)}`, " ");
  }

  say(...lines: string[]): void {
    if (this.#isQuiet) return;
    if (this.commands.length > 0) this.call.out.line();
    for (const line of lines) this.call.out.line(`# ${line}`);
  }

  /** Sets the clock of the commands that follow. With no time, they have the true one. */
  setClock(now?: string): void {
    this.#now = now;
    this.show(now ? `$ export ANNALS_NOW=${now}` : "$ unset ANNALS_NOW");
  }

  async run(argv: string[], { expect = 0 }: { expect?: number } = {}): Promise<void> {
    const { host } = this.call;
    const command = ["annals", ...argv.map(shellWord)].join(" ");
    const chunks: Uint8Array[] = [];
    const stdout: Sink = { isTerminal: false, write: (bytes) => chunks.push(new Uint8Array(bytes)) };
    this.show(["$ annals", ...argv.map((word) => shellWord(this.#fromInside(` ${word}`).slice(1)))].join(" "));
    // A command's notices belong to what the demo prints, after the line that shows the command.
    this.call.out.flush();
    const stderr = this.#isQuiet ? host.stderr : { isTerminal: false, write: host.stdout.write.bind(host.stdout) };
    const own: Record<string, string | undefined> = { ANNALS_NOW: this.#now, ANNALS_ACTOR: "publisher" };
    const env = (name: string): string | undefined => name in own ? own[name] : host.env(name);
    const exit_code = await this.call.annals(argv, { ...host, stdout, stderr, env });

    const output = toText(concat(chunks));
    this.commands.push({ command, exit_code, output });
    for (const line of this.#fromInside(output).split("\n").slice(0, -1)) this.show(line);
    if (exit_code !== expect) {
      throw unfinished(`Cannot finish the demo: "${command}" ended with ${exit_code}, not ${expect}`);
    }
  }
}
