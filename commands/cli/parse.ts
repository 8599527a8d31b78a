import { parseArgs, type ParseArgsConfig } from "node:util";
import { type AnnalsError, usage } from "../../lib/base/errors.ts";
import { VERSION } from "../../lib/base/version.ts";
import { isUrl } from "../../lib/base/location.ts";
import { COMMANDS, flagsOf } from "../table.ts";
import type { Call, CommandSpec, Outcome } from "./command.ts";
import { didYouMean } from "./suggest.ts";

/** A command line that has been checked against the command table, and the code that runs it. */
export interface Parsed extends Pick<Call, "args" | "arg" | "has" | "text" | "texts" | "count"> {
  run(call: Call): Promise<Outcome | void>;
}

/** Parses `argv`, and loads the one command that it names. */
export async function parseCommandLine(argv: string[]): Promise<Parsed> {
  if (argv[0] === "--version" || argv[0] === "-V") {
    return { ...accessors([], new Map()), run: (call) => Promise.resolve(call.out.line(`annals ${VERSION}`)) };
  }
  if (argv[0] === "help") argv = [...argv.slice(1), "--help"];
  const spec = COMMANDS.find(({ name }) => name.split(" ").every((word, i) => argv[i] === word));
  if (!spec) return overview(argv);

  const { args, values } = parseFlags(spec, argv.slice(spec.name.split(" ").length));
  if (values.has("help")) {
    return { ...accessors([], values), run: async (call) => (await import("./help.ts")).printHelp(call.out, spec) };
  }
  checkArgumentCount(spec, args);
  return { ...accessors(args, values), run: (await load(spec)).run };
}

/** Deno reads every module that it can see an import of before it starts, so a command's is named only now. */
function load({ name }: CommandSpec): Promise<Pick<Parsed, "run">> {
  // The npm package has the program as JavaScript.
  const extension = import.meta.url.slice(import.meta.url.lastIndexOf("."));
  return import(new URL(`../${name.replace(" ", "/").replace("-", "_")}${extension}`, import.meta.url).href);
}

/** Handles a command line that names no command: a request for the list of commands, or a mistake. */
function overview(argv: string[]): Parsed {
  const group = COMMANDS.some(({ name }) => name.startsWith(`${argv[0]} `)) ? `${argv[0]} ` : "";
  const word = argv[group ? 1 : 0];
  if (word === undefined || word === "--help" || word === "-h") {
    return {
      ...accessors([], new Map()),
      run: async (call) => (await import("./help.ts")).printOverview(call.out, group),
    };
  }
  const names = COMMANDS.filter(({ name }) => name.startsWith(group)).map(({ name }) =>
    name.slice(group.length).split(" ")[0]!
  );
  throw usage(
    `Cannot run "${group}${word}": there is no such command.${didYouMean(word, names)} See "annals ${group}--help".`,
  );
}

function misuse(spec: CommandSpec, problem: string): AnnalsError {
  return usage(`Cannot run "${spec.name}": ${problem} See "annals ${spec.name} --help".`);
}

function parseFlags(spec: CommandSpec, argv: string[]): { args: string[]; values: Map<string, string[]> } {
  const flags = new Map(Object.entries(flagsOf(spec)));
  const options: ParseArgsConfig["options"] = {};
  for (const [name, { value, short }] of flags) {
    options[name] = { type: value ? "string" : "boolean", multiple: true, ...short && { short } };
  }
  const parsed = parseArgs({ args: argv, options, strict: false });

  const values = new Map<string, string[]>();
  for (const [name, given] of Object.entries(parsed.values)) {
    const flag = flags.get(name);
    if (!flag) {
      const typed = name.length === 1 && !argv.includes(`--${name}`) ? `-${name}` : `--${name}`;
      throw misuse(
        spec,
        `there is no flag ${typed}.${didYouMean(typed, [...flags.keys()].map((known) => `--${known}`))}`,
      );
    }
    const all = given as (string | true)[];
    if (flag.value && !flag.repeat && all.length > 1) throw misuse(spec, `--${name} is given twice.`);
    const meant = (value: unknown): string =>
      Object.entries(flag.aliases ?? {}).find(([alias]) => alias === value)?.[1] ?? String(value);
    const isLocal = (flag.value === "FILE" || flag.value === "DIR") && !flag.orUrl;
    for (const value of all) {
      // Without this, `-m --dry-run` would take the safeguard for the reason, and write.
      const isFlag = value !== true && /^--[a-z-]+(=|$)/.test(value) && !argv.includes(`--${name}=${value}`);
      if (flag.value && (value === true || isFlag)) throw misuse(spec, `--${name} needs a value, ${flag.value}.`);
      if (!flag.value && value !== true) throw misuse(spec, `--${name} takes no value.`);
      if (isLocal && isUrl(String(value))) throw misuse(spec, `--${name} must be a path on this machine, not a URL.`);
      if (flag.choices && !flag.choices.includes(meant(value))) {
        throw misuse(spec, `--${name} must be one of ${flag.choices.join(", ")}, received "${value}".`);
      }
    }
    values.set(name, all.map(meant));
  }
  return { args: parsed.positionals, values };
}

function checkArgumentCount(spec: CommandSpec, args: string[]): void {
  const words = (text: string): string[] => text.match(/[^\s[\]…]+(\[@\w+\])?/g) ?? [];
  const required = words(spec.args.replace(/(^| )\[.*\]/, ""));
  const most = spec.args.includes("…") ? Infinity : words(spec.args).length;
  if (args.length < required.length) {
    // What was left out may not be the last argument, so the message names them all.
    const all = required.length > 1 ? ` It needs ${required.join(" ")}.` : "";
    throw misuse(spec, `${required[args.length]} is missing.${all}`);
  }
  if (args.length > most) throw misuse(spec, `"${args[most]}" is one argument too many.`);
  if (args.includes("")) throw misuse(spec, `argument ${args.indexOf("") + 1} is empty.`);
}

function accessors(args: string[], values: Map<string, string[]>): Omit<Parsed, "run"> {
  return {
    args,
    arg: (index) => args[index]!,
    has: (flag) => values.has(flag),
    text: (flag) => values.get(flag)?.[0],
    texts: (flag) => values.get(flag) ?? [],
    count(flag: string): number | undefined {
      const text = values.get(flag)?.[0];
      return text === undefined ? undefined : parseCount(text, `--${flag}`);
    },
  };
}

/** Parses a whole number of zero or more. `name` is what the user knows the value as. */
export function parseCount(text: string, name: string): number {
  if (!/^\d{1,12}$/.test(text)) throw usage(`Cannot use ${name}: it must be a whole number, received "${text}"`);
  return Number(text);
}
