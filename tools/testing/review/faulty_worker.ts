/**
 * The stand-in as a command that goes wrong, the same on every system: `faulty_worker.ts FAULT WORD [FOLDER]`. The
 * fault strikes each job that holds WORD.
 */

import { setTimeout as sleep } from "node:timers/promises";
import { standIn } from "./stand_in.ts";

const [fault, word, folder] = Deno.args as [string, string, string];

const FAULTS: Record<string, () => unknown> = {
  crash(): void {
    console.error("out of credit");
    Deno.exit(7);
  },
  /** As some programs do, it reports an error as if it were an answer. */
  excuse(): void {
    console.log("Invalid API key");
    Deno.exit(0);
  },
  silence: () => Deno.exit(0),
  flood(): void {
    for (;;) console.log("y".repeat(60_000));
  },
  /** Hangs, with a child that writes to `alive` for as long as it lives. */
  async hang(): Promise<void> {
    const beat =
      `for (;;) { Deno.writeTextFileSync(Deno.args[0], ".", { append: true }); await new Promise((go) => setTimeout(go, 20)); }`;
    await new Deno.Command(Deno.execPath(), { args: ["eval", "--no-config", beat, `${folder}/alive`] }).output();
  },
  /** Answers two jobs, and then waits until the folder is gone. */
  async stall(): Promise<void> {
    Deno.writeTextFileSync(`${folder}/calls`, ".", { append: true });
    if (Deno.readTextFileSync(`${folder}/calls`).length > 2) { while (Deno.statSync(folder)) await sleep(50); }
  },
};

const job = await new Response(Deno.stdin.readable).text();
if ([...Deno.readDirSync(".")].length > 0) throw new Error("The worker's folder is not empty");
if (job.includes(word)) await FAULTS[fault]!();
console.log(JSON.stringify(standIn(JSON.parse(job))));
