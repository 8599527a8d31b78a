/** What is recorded is what a person last saw and saved, whatever the browser and the server do in between. */

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { Random } from "../../tools/testing/random.ts";
import { BROWSER_TEST, inBrowser, served, visit } from "../../tools/testing/review/browser.ts";
import { contract, ROOM, TestRun } from "../../tools/testing/review/room.ts";
import { decisionsAt, findingRulings, privilegeRulings } from "../gates/decisions.ts";
import { standingRulings } from "../gates/standing.ts";
import { loadSession } from "../state/session.ts";

const STEPS = 21;

const STANDING = ["signature", "term", "gap"];

const LEASE = contract("Lease Agreement", {
  parties: "Maple Yards, Inc. and Oak Stores LLC",
  body: "It amends the Ground Lease Agreement dated May 1, 2019.",
});

/** A field of a page, with the values that the test enters in it. */
interface Field {
  gates: number[];
  entry: string;
  name: string;
  values: string[];
}

type Values = Record<string, string>;

function fieldsOf(run: TestRun): Record<string, Field> {
  const entry = (kind: string, key: string) => `.entry[data-kind=${kind}][data-key="${key}"]`;
  const law = entry("finding", run.row({ path: "alder/supply.txt", issue: "governing-law" }).finding_id);
  const cedar = entry("details", run.id("cedar/services.txt"));
  const file = entry("privilege", run.id("empty.txt"));
  const [signature, term] = ["signature", "term"].map((kind) => entry(kind, run.id("maple/lease.txt")));
  const gap = entry("gap", run.json("gates/gate-1.json").gaps.find(({ about }) => /maple/.test(about)).gap_id);
  return {
    signature: { gates: [1], entry: signature, name: "ruling", values: ["", "signed", "unsigned"] },
    term: { gates: [1], entry: term, name: "ruling", values: ["", "continuing", "unknown"] },
    gap: { gates: [1], entry: gap, name: "ruling", values: ["", "not-needed"] },
    ruling: { gates: [3], entry: law, name: "ruling", values: ["", "present-high", "present-low"] },
    value: { gates: [3], entry: law, name: "value", values: ["", "Ohio", "Utah"] },
    note: { gates: [3], entry: law, name: "note", values: ["", "Ask.", "Settled."] },
    title: { gates: [1], entry: cedar, name: "title", values: ["", "Carriage Agreement", "Haulage Agreement"] },
    dated: { gates: [1], entry: cedar, name: "dated", values: ["2021-03-01", "2022-04-05"] },
    privilege: { gates: [1, 3], entry: file, name: "ruling", values: ["privileged", "not-privileged"] },
  };
}

/** What the run's own files say, without any page. */
async function recordedIn(run: TestRun): Promise<Values> {
  const session = await loadSession(run.folder);
  const [ruling] = findingRulings(session).values();
  const { value, ruling_note } = run.row({ path: "alder/supply.txt", issue: "governing-law" });
  const { title, dated } = run.metadata("cedar/services.txt");
  const { signatures, terms, gaps } = standingRulings(decisionsAt(session.decisions, 1));
  const only = (rulings) => [...rulings.values()][0]?.ruling ?? "";
  return {
    signature: only(signatures),
    term: only(terms),
    gap: only(gaps),
    ruling: ruling?.ruling ? `${ruling.ruling}-${ruling.band}` : "",
    value,
    note: ruling_note,
    title: title ?? "",
    dated,
    privilege: privilegeRulings(session.decisions).get(run.id("empty.txt"))?.ruling ?? "",
  };
}

/** What a tab shows, or null if it is at no gate. */
function lookAt(page: Page, fields: Record<string, Field>) {
  return page.evaluate((fields) => {
    const form = JSON.parse(document.getElementById("data")?.textContent ?? "{}").form;
    if (!form || document.readyState !== "complete") return null;
    const here = Object.entries(fields).filter(([, { gates }]) => gates.includes(form.gate));
    const values = here.map(([id, { entry, name }]) => {
      const place = document.querySelector(entry);
      if (!place.querySelector("form")) return [id, JSON.parse(place.dataset.fields)[name]];
      return [id, place.querySelector(`[name=${name}]:is(:checked, :not([type=radio]))`)?.value ?? ""];
    });
    const aside = document.querySelectorAll("#set-aside .notice").length;
    return { gate: form.gate, seen: form.seen, values: Object.fromEntries(values), aside };
  }, fields);
}

/** Repeats a check while another tab's news is still on its way. */
async function soon<T>(check: () => Promise<T>): Promise<T> {
  for (let tries = 0;; tries++) {
    try {
      return await check();
    } catch (error) {
      if (tries === 200) throw error;
      await sleep(25);
    }
  }
}

async function wander(seed: number): Promise<Record<string, number>> {
  const random = new Random(seed);
  const pick = <T>(items: T[]): T => random.pick(items);
  // A ruling on the standing of a planned unit would end the plan, and Gate 3 with it. So the sample leaves one out.
  using run = await TestRun.scanned({ ...ROOM, "maple/lease.txt": LEASE });
  await run.work();
  await run.confirm(1);
  const units = ["alder/supply.txt", "cedar/services.txt", "empty.txt"];
  await run.ok("plan", "commercial-diligence", ...units.flatMap((path) => ["--unit", path]));
  await run.work();
  await run.ok("report");
  const fields = fieldsOf(run);
  /** What was recorded after each number of decisions. */
  const records: Values[] = [{}, await recordedIn(run)];
  const changedSince = (id: string, from: number, to: number) =>
    records.slice(from, to + 1).some((record) => record[id] !== records[from][id]);
  const outcomes = { recorded: 0, refused: 0, setAside: 0, unreachable: 0, signature: 0, term: 0, gap: 0 };
  let server = await served(run);
  await inBrowser(async (first, context) => {
    const newBrowser = () => ({ drafts: new Map<string, { value: string; seen: number }>(), seen: 0 });
    const [mine, theirs] = [newBrowser(), newBrowser()];
    const tabs = [
      { page: first, browser: mine, by: "A. Tester" },
      { page: await context.newPage(), browser: mine, by: "A. Tester" },
      { page: await context.browser()!.newPage(), browser: theirs, by: "B. Tester" },
    ];
    type Tab = typeof tabs[number];

    /** Checks that a tab shows what it knows to be recorded, under the drafts that stand. Returns those drafts. */
    const check = ({ page, browser }: Tab) =>
      soon(async () => {
        const view = await lookAt(page, fields);
        assert.ok(view && view.seen >= browser.seen, "a tab follows what another tab has learned");
        const { gate, seen, values } = view;
        const [standing, expected]: Values[] = [{}, {}];
        let aside = 0;
        for (const id of Object.keys(values)) {
          const draft = browser.drafts.get(`${gate} ${id}`);
          if (draft?.value === records[seen][id]) browser.drafts.delete(`${gate} ${id}`);
          else if (draft && changedSince(id, draft.seen, seen)) aside++;
          else if (draft) standing[id] = draft.value;
          expected[id] = standing[id] ?? records[seen][id];
        }
        assert.deepEqual(values, expected);
        assert.ok(view.aside >= aside, "a draft that was overtaken is shown");
        outcomes.setAside += aside;
        browser.seen = seen;
        return { gate, seen, standing };
      });
    /** Checks every tab of one browser that is at a gate of the running server. */
    const checkAll = async (tab: Tab) => {
      await check(tab);
      for (const other of tabs.filter((one) => one !== tab && one.browser === tab.browser)) {
        if (other.page.url().startsWith(`${server.url}gate`)) await check(other);
        else await other.page.goto(server.url);
      }
    };
    const open = (tab: Tab) => tab.page.goto(`${server.url}gate-${pick([1, 3])}.html`);
    const press = async ({ page, by }: Tab) => {
      await page.click("#save");
      await page.fill("#by", by);
      const listed = await page.locator(".change:not(:has-text('back to'))").count();
      await page.click("#record");
      return { listed, message: await page.getByText(/^Recorded|^Nothing has|entries are kept/).innerText() };
    };

    const edit = async (tab: Tab, wanted?: string) => {
      const { gate, seen } = await check(tab);
      const id = wanted ?? pick(Object.keys(fields).filter((one) => fields[one].gates.includes(gate)));
      const { entry, name, values } = fields[id];
      const place = tab.page.locator(entry);
      if (await place.locator(".opener").count() > 0) await place.locator(".opener").click();
      const shown = (await lookAt(tab.page, fields)).values[id];
      const value = pick(values.filter((one) => one !== shown));
      await (name === "ruling"
        ? place.locator(`[value="${value}"]`).check()
        : place.locator(`[name=${name}]`).fill(value));
      tab.browser.drafts.set(`${gate} ${id}`, { value, seen });
    };
    const save = async (tab: Tab) => {
      const { gate, seen, standing } = await check(tab);
      const before = records.at(-1);
      await tab.page.evaluate(() => document.getElementById("hint").textContent = "");
      const { listed, message } = await press(tab);
      assert.equal(listed, Object.keys(standing).length, "Save lists what it changes");
      const now = await recordedIn(run);
      if (/entries are kept/.test(message)) {
        assert.ok(seen < records.length - 1, `only a page that is out of date is refused: ${message}`);
        // A ruling of privileged is recorded whatever else is refused, unless it is itself out of date.
        const isHeld = standing.privilege === "privileged" && !changedSince("privilege", seen, records.length - 1);
        assert.deepEqual(now, isHeld ? { ...before, privilege: "privileged" } : before);
        if (isHeld) records.push(now);
        outcomes.refused++;
        return void await tab.page.reload();
      }
      assert.deepEqual(now, { ...before, ...standing });
      for (const id of Object.keys(standing)) {
        assert.ok(now[id] === before[id] || !changedSince(id, seen, records.length - 1), `${id} was changed unseen`);
        tab.browser.drafts.delete(`${gate} ${id}`);
      }
      if (run.paths("decisions/").length < records.length) return;
      records.push(now);
      outcomes.recorded++;
      for (const id of STANDING) if (now[id] !== before[id]) outcomes[id]++;
    };
    const unclashed = [...STANDING];
    /** Two people enter the same field, and then both save. */
    const clash = async (tab: Tab) => {
      const both = [tab, tab === tabs[2] ? tabs[0] : tabs[2]];
      const id = unclashed.shift() ?? pick(Object.keys(fields));
      const url = `${server.url}gate-${pick(fields[id].gates)}.html`;
      for (const one of both) {
        if (one.page.url() !== url) await one.page.goto(url);
        await edit(one, id);
      }
      for (const one of both) {
        await save(one);
        await checkAll(one);
      }
    };
    const restart = async (tab: Tab) => {
      await server.stop();
      assert.match((await press(tab)).message, /not running/);
      outcomes.unreachable++;
      server = await served(run, { port: server.port });
    };
    const back = async ({ page }: Tab) => {
      for (let times = pick([1, 2]); times > 0; times--) await page.goBack();
    };
    const jump = ({ page }: Tab) => page.locator("nav a:visible").last().click();
    const reload = ({ page }: Tab) => page.reload();
    const actions = [...Array(7).fill(edit), save, save, save, clash, clash, back, back, jump, reload, open, restart];

    // A walk this short would leave these to chance.
    const due = new Map([[3, clash], [9, clash], [12, restart], [16, clash]]);

    const trail: string[] = [];
    for (let step = 0; step < STEPS; step++) {
      const [tab, action] = [pick(tabs), due.get(step) ?? pick(actions)];
      trail.push(`${tabs.indexOf(tab)} ${action.name}`);
      try {
        for (const act of [null, action]) {
          if (act === restart) await tab.page.evaluate(() => document.getElementById("hint").textContent = "");
          await act?.(tab);
          // A tab at an earlier server's address is of no more use, and would otherwise reload at some moment.
          if (act === restart) { for (const { page } of tabs) await page.goto(server.url); }
          if (!tab.page.url().startsWith(`${server.url}gate`)) await open(tab);
          await checkAll(tab);
        }
      } catch (error) {
        throw new Error(`Seed ${seed} failed after: ${trail.join(", ")}`, { cause: error });
      }
    }
  }).finally(() => server.stop());
  assert.deepEqual(await recordedIn(run), records.at(-1));
  return outcomes;
}

/** `ANNALS_TEST_SEEDS=1,2,3` tries other seeds. */
const SEEDS = Deno.env.get("ANNALS_TEST_SEEDS")?.split(",").map(Number);

Deno.test("edits, saves, Back, reloads, tabs and restarts record what a person saw", BROWSER_TEST, async () => {
  const met = new Set<string>();
  for (const seed of SEEDS ?? [1]) {
    const outcomes = await wander(seed);
    for (const [outcome, times] of Object.entries(outcomes)) if (times > 0) met.add(outcome);
  }
  if (SEEDS) return;
  const cases = ["gap", "recorded", "refused", "setAside", "signature", "term", "unreachable"];
  assert.deepEqual([...met].sort(), cases, "the walk meets every case");
});

Deno.test(
  "a file's drafts outlast a new scan, and are not shown to a new run in its folder",
  BROWSER_TEST,
  async () => {
    using run = await TestRun.planned();
    await run.work();
    const noteAfter = async (page: Page, files: typeof ROOM): Promise<string> => {
      await run.rescan(files);
      await run.work();
      await run.confirm(1);
      await run.ok("plan", "commercial-diligence");
      await run.work();
      await page.reload();
      return await page.inputValue("[name=note]") + await page.innerText("#set-aside");
    };
    await inBrowser(async (page) => {
      await visit(page, run, "gates/gate-2.html");
      await page.fill("[name=note]", "Alder will not pay.");
      assert.equal(await noteAfter(page, { "maple/lease.txt": LEASE }), "Alder will not pay.");
      for (const folder of [run.room, run.folder]) Deno.removeSync(folder, { recursive: true });
      assert.equal(await noteAfter(page, { "other.txt": contract("Services Agreement") }), "");
    });
  },
);
