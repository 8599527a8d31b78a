/** How long each gate of a large room takes to load, filter and save, in Chromium, served by `review open`. */

import { existsSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import type { Page } from "playwright-core";
import { inBrowser, opened, record } from "../testing/review/browser.ts";
import { contract, TestRun } from "../testing/review/room.ts";
import { row, table } from "./measure.ts";

const UNITS = 400;
const RUNS = 3;

const CLAUSES = [
  "Change of control. A sale of the Supplier needs notice to the Buyer.",
  "Assignment. Neither party may assign without consent.",
  "Termination for convenience. The Buyer may leave on 90 days of notice.",
  "Exclusivity. The Supplier is the sole source of flour in Maine.",
  "Governing law. Ohio law governs this contract.",
];

/** Contracts of about 45,000 characters. Every fourth has an amendment, and one memo is held. */
function largeRoom(): Record<string, string> {
  const files: Record<string, string> = {
    "memo.txt": "Note to the board\n\nPrivileged & Confidential\n\nWe should settle this claim soon, because our own " +
      "letters of last spring admit that the flour was late, and no court will overlook them.\n",
  };
  for (let unit = 1; unit <= UNITS; unit++) {
    const parties = `Mill ${unit} Holdings, Inc. and Bakery ${unit} Trading LLC`;
    const terms = Array.from(
      { length: 300 },
      (_, i) =>
        `${i + 1}. The Supplier shall deliver lot ${unit * 1000 + i} to the place that the Buyer names, ` +
        "and bears the risk of its loss until the Buyer has signed for it.",
    );
    files[`${unit}/supply.txt`] = contract("Supply Agreement", { parties, body: [...terms, ...CLAUSES].join("\n\n") });
    if (unit % 4 > 0) continue;
    const body = "It amends the Supply Agreement dated March 1, 2021.";
    files[`${unit}/amendment.txt`] = contract("First Amendment", { parties, date: "June 2, 2022", body });
  }
  return files;
}

/** A run with a report, whose sample is the whole room, so that all three gates are as large as they can be. */
async function makeRun(folder: string): Promise<void> {
  using run = await TestRun.scanned(largeRoom());
  await run.work();
  await run.confirm(1);
  await run.ok("plan", "commercial-diligence", "--size", String(UNITS));
  await run.work((answer, { kind }) => kind === "checker" && void (answer.verdict = "refuted"));
  await run.ok("report");
  await cp(run.top, folder, { recursive: true });
}

async function secondsOf(action: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await action();
  return (performance.now() - startMs) / 1000;
}

/** One entry at each gate, in the unit that the filter has found. */
const EDITS: Record<number, (page: Page, words: string) => Promise<void>> = {
  1: async (page, words) => {
    await page.getByText("Correct details…").filter({ visible: true }).first().click();
    await page.locator("[name=title]:visible").fill(words);
  },
  2: async (page, words) => {
    await page.locator("[value=approve]").check();
    await page.locator("[name=note]").fill(words);
  },
  3: (page, words) => page.locator("[name=note]:visible").first().fill(words),
};

/** Prints a row for each gate. */
export async function gates(): Promise<void> {
  if (!existsSync("large-review")) await makeRun("large-review");
  await rm("large-review-copy", { recursive: true, force: true });
  await cp("large-review", "large-review-copy", { recursive: true });
  const server = await opened({ folder: "large-review-copy/run" });
  table(`The gates of ${UNITS} units`, ["Gate", "Load", "Filter", "Save and load again", "Height"]);
  try {
    await inBrowser(async (page) => {
      for (const [gate, edit] of Object.entries(EDITS)) {
        const times: number[][] = [[], [], []];
        let height = 0;
        for (let turn = 0; turn < RUNS; turn++) {
          await page.goto(server.url);
          const load = async () => {
            await page.goto(`${server.url}gate-${gate}.html`);
            height = await page.evaluate<number>("document.documentElement.scrollHeight");
          };
          times[0]!.push(await secondsOf(load));
          times[1]!.push(await secondsOf(() => page.fill("#filter-words", `${301 + turn}/supply`)));
          await edit(page, `Entry ${turn}`);
          times[2]!.push(await secondsOf(() => record(page)));
        }
        const medians = times.map((all) => `${all.sort((a, b) => a - b)[RUNS >> 1]!.toFixed(2)} s`);
        row(gate, ...medians, `${height.toLocaleString("en-US")} px`);
      }
    });
  } finally {
    await server.kill();
  }
}
