/** The command table, in the shape that every shell's completion script needs. */

import type { CommandSpec, FlagSpec } from "../cli/command.ts";
import { COMMANDS, flagsOf, REVIEW_SUMMARY } from "../table.ts";

/** A flag, with the words that give it: `--reason` and `-m`. */
export interface Flag extends FlagSpec {
  spellings: string[];
}

/** What may follow `annals`, a group such as `review`, or a command. */
export interface Context {
  /** The words so far. It is empty for `annals` itself. */
  name: string;
  /** The next word of each command below it, with its summary. */
  commands: Map<string, string>;
  flags: Flag[];
  /** The positional argument that has fixed values, such as `on|off`, counted from 1. */
  choice?: { position: number; values: string[] };
}

const HELP: Flag = { spellings: ["--help"], help: "List the commands" };
const VERSION: Flag = { spellings: ["--version"], help: "Print the version" };

function commandContext(spec: CommandSpec): Context {
  const flags = Object.entries(flagsOf(spec)).map(([name, flag]) => ({
    ...flag,
    spellings: [`--${name}`, ...flag.short ? [`-${flag.short}`] : []],
  }));
  const args = spec.args.split(" ");
  const index = args.findIndex((arg) => arg.includes("|"));
  const choice = index < 0 ? undefined : { position: index + 1, values: args[index]!.split("|") };
  return { name: spec.name, commands: new Map(), flags, choice };
}

function groupContexts(): Context[] {
  const top: Context = { name: "", commands: new Map(), flags: [HELP, VERSION] };
  const groups = new Map<string, Context>();
  for (const { name, summary } of COMMANDS) {
    const [first = "", second] = name.split(" ");
    top.commands.set(first, second ? REVIEW_SUMMARY : summary);
    if (!second) continue;
    if (!groups.has(first)) groups.set(first, { name: first, commands: new Map(), flags: [HELP] });
    groups.get(first)!.commands.set(second, summary);
  }
  return [top, ...groups.values()];
}

/** `annals` itself, and each group of commands. */
export const GROUPS: Context[] = groupContexts();

/** Every context. */
export const CONTEXTS: Context[] = [...GROUPS, ...COMMANDS.map(commandContext)];

/** The spellings of the flags that take a value. */
export function valuedFlags(flags: Flag[]): string[] {
  return flags.filter(({ value }) => value).flatMap(({ spellings }) => spellings);
}
