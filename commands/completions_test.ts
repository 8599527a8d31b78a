import assert from "node:assert/strict";
import { annals, ok, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { needs } from "../tools/testing/tools.ts";
import { COMMANDS } from "./table.ts";

/** A line so far, and all that may be offered for its last word. */
const LINES = [
  ["annals ve", "verify"],
  ["annals revie", "review"],
  ["annals --v", "--version"],
  ["annals review sc", "scan"],
  ["annals verify ./catalog --sk", "--skip-files"],
  ["annals review verify ./run --ro", "--room"],
  ["annals export ./catalog --format nt", "ntriples"],
  ["annals review plan ./run --tier ta", "targeted"],
  ["annals embargo ./catalog o", "off on"],
  ["annals embargo -m why ./catalog o", "off on"],
  ["annals completions z", "zsh"],
];

/** For each shell, a program that loads `script` and prints one line of offers for each of its arguments. */
const DRIVERS = {
  bash: `source ./script
    for line; do
      COMP_WORDS=($line); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _annals; echo "\${COMPREPLY[*]}"
    done`,
  // zsh completes only on a terminal. The widget inserts every match, and prints the line.
  zsh: `zmodload zsh/zpty
    zpty shell zsh -f -i
    zpty -w shell 'autoload -U compinit; compinit -u -D; source ./script; bindkey -e'
    zpty -w shell 'all() { _main_complete; compstate[insert]=all }; zle -C all complete-word all'
    zpty -w shell 'report() { zle all; print -r -- "<<"$BUFFER">>"; BUFFER= }; zle -N report; bindkey "^T" report; echo RE""ADY'
    zpty -r shell seen '*READY*'
    for line; do
      zpty -w -n shell "$line"$'\\C-t'
      zpty -r shell seen '*<<annals*>>*'
      print -r -- \${\${\${seen##*<<}%%>>*}#\${line% *} }
    done`,
  fish: `source ./script
    for line in $argv; echo (complete -C $line | string split -f1 \\t); end`,
  powershell: `Get-Content -Raw ./script | Invoke-Expression
    foreach ($line in $args) { (TabExpansion2 $line $line.Length).CompletionMatches.CompletionText -join ' ' }`,
};

for (const [shell, driver] of Object.entries(DRIVERS)) {
  const { path, ignore } = needs(shell === "powershell" ? "pwsh" : shell);
  // On Windows, bash.exe may be only the launcher of a Linux that is not installed.
  const isForeign = Deno.build.os === "windows" && shell !== "powershell";
  Deno.test(`${shell} completes commands, flags and their values`, { ignore: ignore || isForeign }, async () => {
    using temp = tempFolder();
    writeFiles(temp.path, { script: (await ok(["completions", shell])).bytes, "driver.ps1": driver });
    const { stdout, stderr } = await new Deno.Command(path, {
      args: ["./driver.ps1", ...LINES.map(([line]) => line)],
      cwd: temp.path,
      env: { HOME: temp.path, POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" },
      signal: AbortSignal.timeout(60_000),
    }).output();
    const offers = new TextDecoder().decode(stdout).trimEnd().split("\n");
    assert.deepEqual(
      offers.map((words, i) => [LINES[i]?.[0], words.replace("=", "").trim().split(" ").sort().join(" ")]),
      LINES,
      new TextDecoder().decode(stderr) || undefined,
    );
  });

  Deno.test(`the script for ${shell} names every command and flag`, async () => {
    const { script } = (await ok(["completions", shell, "--json"])).json();
    for (const { name, flags = {} } of COMMANDS) {
      const own = script.split("\n").filter((line) => line.includes(`"${name}"`) || line.includes(`'${name}' =`));
      for (const flag of [...Object.keys(flags), "json"]) assert.ok(own.join().includes(flag), `${name} --${flag}`);
    }
  });
}

Deno.test("an unknown shell is wrong usage", async () => {
  const { code, stderr } = await annals(["completions", "tcsh"]);
  assert.equal(code, 2);
  assert.match(stderr, /one of bash, zsh, fish, powershell/);
});
