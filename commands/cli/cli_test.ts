import assert from "node:assert/strict";
import { VERSION } from "../../lib/base/version.ts";
import { annals, ok } from "../../tools/testing/cli.ts";
import { COMMANDS, flagsOf } from "../table.ts";
import { parseCommandLine } from "./parse.ts";

/** The arguments that a shell would give annals for one line of an example. */
function argumentsOf(line) {
  const command = line.match(/annals ((?:"[^"]*"|[^">|)])*)/)[1];
  return command.match(/"[^"]*"|\S+/g).map((word) => word.replace(/^"(.*)"$/, "$1"));
}

Deno.test("--version prints the version", async () => {
  for (const flag of ["--version", "-V"]) assert.equal((await ok([flag])).stdout, `annals ${VERSION}\n`);
});

Deno.test("every command's example parses, and its code loads", async () => {
  for (const { name, example } of COMMANDS) {
    for (const argv of example.split("\n").map(argumentsOf)) {
      assert.ok(argv.join(" ").startsWith(name), example);
      assert.equal(typeof (await parseCommandLine(argv)).run, "function", example);
    }
  }
});

Deno.test("every command is in the overview, and has help with its flags and example", async () => {
  const overviews = (await ok([])).stdout + (await ok(["review"])).stdout;
  const explained = overviews.match(/(?<=^ {2})(review )?[a-z-]+(?= )/gm);
  const named = overviews.match(/(?<=^ {2}[A-Z].*: +)\w.*/gm).flatMap((line) => line.split(", "));
  assert.deepEqual([...explained, ...named].sort(), ["review", ...COMMANDS.map(({ name }) => name)].sort());
  for (const spec of COMMANDS) {
    const help = (await ok([...spec.name.split(" "), "--help"])).stdout;
    assert.doesNotMatch(help.split("\n")[0], / {2}/);
    const parts = [spec.summary, ...spec.example.split("\n"), ...Object.keys(flagsOf(spec)).map((flag) => `--${flag}`)];
    for (const part of parts) assert.ok(help.includes(part), `${spec.name}: ${part}`);
    assert.equal((await ok(["help", ...spec.name.split(" ")])).stdout, help);
  }
});

Deno.test("the overview opens with the everyday commands, fits a screen, and gives review one line", async () => {
  const { stdout } = await ok(["--help"]);
  assert.match(stdout.split("\n\n")[2], /^Publish data:\n {2}init [^]* {2}publish .*$/);
  assert.ok(stdout.split("\n").length <= 45 && stdout.split("\n").every((line) => line.length <= 100));
  assert.equal(stdout.match(/review/g).length, 1);
  assert.doesNotMatch((await ok(["review", "--help"])).stdout, /Publish data/);
});

Deno.test("a mistyped command or flag gets a suggestion, if one is near", async () => {
  const slips = {
    "verfiy x": "verify",
    "VERIFY x": "verify",
    conform: "conformance",
    "review scna": "scan",
    "verify x --qiuck": "--quick",
  };
  for (const [line, meant] of Object.entries(slips)) {
    const { code, stdout, stderr } = await annals(line.split(" "));
    assert.deepEqual([code, stdout], [2, ""]);
    assert.ok(stderr.includes(`Did you mean "${meant}"?`), stderr);
  }
  assert.doesNotMatch((await annals(["xylophone"])).stderr, /Did you mean/);
});

Deno.test("a command line that breaks the table's rules is wrong usage", async () => {
  const faults = {
    "verify": /CATALOG is missing/,
    "verify a b": /"b" is one argument too many/,
    "verify a --quick=yes": /takes no value/,
    "expire a -m --dry-run": /needs a value/,
    "log a -n 1 -n 2": /given twice/,
    "export a --format pdf": /must be one of/,
  };
  for (const [line, message] of Object.entries(faults)) {
    const { code, stderr } = await annals(line.split(" "));
    assert.equal(code, 2, line);
    assert.match(stderr, message);
  }
});
