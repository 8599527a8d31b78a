import { COMMANDS, flagsOf, REVIEW_SUMMARY } from "../table.ts";
import type { CommandSpec } from "./command.ts";
import type { Output } from "./output.ts";

const WIDTH = 100;

/** The commands that the overview explains, in the order in which a new user needs them. */
const EXPLAINED: Record<string, string[]> = {
  "Publish data": ["init", "import", "infer", "diff", "seal", "release", "publish"],
  "Read data, from a folder or a URL": ["ls", "get", "cat", "revisions", "verify"],
  "Put a mistake right": ["rollback", "withdraw", "correct", "expunge", "repair", "restore"],
};

/** The commands that it only names. */
const NAMED: Record<string, string[]> = {
  "Set up": ["describe", "embargo", "config", "completions"],
  "History": ["log", "show", "identify", "export"],
  "Sign": ["keygen", "anchor", "prove", "check-proof"],
  "Upkeep": ["mirror", "prune", "expire", "compact", "retire", "reinstate", "migrate"],
  "Formats": ["schema", "vocabulary", "conformance"],
};

function printCatalogCommands(out: Output): void {
  const row = (name: string, text: string): void => out.line(`  ${name.padEnd(10)} ${text}`);
  const explain = (name: string): void => row(name, COMMANDS.find((spec) => spec.name === name)!.summary);
  for (const [title, names] of Object.entries(EXPLAINED)) {
    out.line(`${title}:`);
    names.forEach(explain);
    out.line();
  }
  out.line("Less often:");
  for (const [title, names] of Object.entries(NAMED)) row(`${title}:`, names.join(", "));
  out.line();
  out.line("Also:");
  explain("demo");
  row("review", REVIEW_SUMMARY);
}

/** Prints the list of commands: all of them, or the group whose names start with `prefix`. */
export function printOverview(out: Output, prefix: string): void {
  out.line(prefix ? `${REVIEW_SUMMARY}.` : "annals gives published data a permanent, verifiable history.");
  out.line();
  out.line(`Usage: annals ${prefix}COMMAND [ARGUMENTS] [FLAGS]`);
  out.line();
  if (!prefix) printCatalogCommands(out);
  else {out.table(
      COMMANDS.filter(({ name }) => name.startsWith(prefix)).map((spec) => [`  ${spec.name}`, spec.summary]),
    );}
  out.line();
  out.line(`"annals ${prefix}COMMAND --help" explains a command. "annals ${prefix}demo" shows them at work.`);
  out.line("Exit codes: 0 done, 1 damage found, 2 wrong usage, 3 refused by a rule, 4 could not finish.");
}

/** Prints one command's help. */
export function printHelp(out: Output, spec: CommandSpec): void {
  out.line(["Usage: annals", spec.name, spec.args, "[FLAGS]"].filter(Boolean).join(" "));
  for (const paragraph of [spec.summary, ...spec.details?.split(/\n\s*\n/) ?? []]) {
    out.line();
    for (const line of wrap(paragraph)) out.line(line);
  }
  out.line();
  out.line("Flags:");
  out.table(
    Object.entries(flagsOf(spec)).map(([name, { short, value, help, choices }]) => [
      `  ${short ? `-${short},` : "   "} --${name} ${value ?? ""}`,
      choices ? `${help} (${choices.join(", ")})` : help,
    ]),
  );
  out.line();
  out.line("Example:");
  for (const line of spec.example.split("\n")) out.line(`  ${line}`);
}

function wrap(paragraph: string): string[] {
  const lines: string[] = [];
  for (const word of paragraph.trim().split(/\s+/)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}
