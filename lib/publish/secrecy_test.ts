// Random histories, in which everything has a marker of its own. What has been live is read from the source with
// JSON.parse alone, and every marker of anything else is looked for in every byte and name of the copy.

import assert from "node:assert/strict";
import { tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { FaultyStore, writes } from "../../tools/testing/faults.ts";
import { pageHashes } from "../../tools/testing/portal.ts";
import { Random } from "../../tools/testing/random.ts";
import { DAY, hashOf, HOUR, isRoot, Rig } from "../../tools/testing/rig.ts";
import { generateSigner } from "../anchor/keys.ts";
import * as lib from "../../mod.ts";

const SEEDS = Number(Deno.env.get("ANNALS_SEEDS") ?? 5);
const instant = (us) => new Date(Math.floor(us / 1000)).toISOString().slice(0, 19);

class World {
  rig = new Rig();
  count = 0;
  /** The markers of each edition, and those that are never to be seen. */
  markers = new Map();
  never = [];
  everLive = new Set();
  backup;

  constructor(readonly random, readonly folder) {}

  entries() {
    const root = this.rig.json(this.rig.paths(isRoot).at(-1));
    const inLeaves = Object.entries(root.products).flatMap(([productId, { leaf }]) =>
      this.rig.json(leaf).editions.map((entry) => ({ productId, editionId: entry.edition_id, ...entry }))
    );
    const retired = root.retired.map((one) => ({
      productId: one.product_id,
      editionId: one.edition_id,
      state: "retired",
    }));
    return [...inLeaves, ...retired];
  }

  secrets() {
    const hidden = [...this.markers].filter(([id]) => !this.everLive.has(id)).flatMap(([, markers]) => markers);
    const shown = new Set([...this.markers].filter(([id]) => this.everLive.has(id)).flatMap(([, markers]) => markers));
    return [
      ...this.never,
      ...hidden.filter((marker) => !shown.has(marker)),
      '"embargoed"',
      '"embargo": true',
      '"embargo":true',
    ];
  }

  async step() {
    const { rig, random } = this;
    const n = `${++this.count}x`;
    rig.nowUs += HOUR + random.below(5 * 24) * HOUR + this.count * 1e6;
    const options = { ...rig.options, actor: `actor${n}`, reason: `reason${n}` };
    const own = [options.actor, options.reason, instant(rig.nowUs)];
    const [store, before] = [rig.store, this.entries()];
    const one = (...states) => random.pick(before.filter(({ state }) => states.includes(state)));
    const on = (edition, action) => edition && action(store, { ...options, ...edition, ref: edition.editionId });
    const seal = () => this.seal(n, options);
    const actions = {
      seal,
      again: seal,
      more: seal,
      release: () => on(one("embargoed"), lib.release),
      due: () => lib.releaseDue(store, options),
      withdraw: () => on(one("embargoed", "live"), lib.withdraw),
      rollback: () => on(one("live"), lib.rollback),
      retire: () => on(one("superseded", "withdrawn"), lib.retire),
      reinstate: () => on(one("retired"), lib.reinstate),
      expunge: () =>
        on(
          one("superseded", "withdrawn", "retired"),
          (_, o) => lib.expunge(store, { ...o, paths: random.pick([[], ["same.csv"]]) }),
        ),
      correct: async () =>
        lib.correct(store, {
          ...options,
          from: lib.parseWhen(`${Math.max(1, await rig.headSeq() - 1 - random.below(5))}`),
        }),
      embargo: () => {
        this.never.push(...own);
        return lib.setEmbargo(store, { ...options, embargo: !random.oneIn(4) });
      },
      describe: () => {
        this.never.push(`calendar${n}`);
        return lib.describe(store, {
          ...options,
          json: JSON.stringify({ title: `Title ${random.below(2)}`, next: `calendar${n}` }),
        });
      },
      prune: () => {
        this.backup = undefined;
        return lib.prune(store, { ...options, keepVersions: 2, expireAfter: "5m", retireAfter: "6d" });
      },
      restore: () => {
        if (!this.backup) return void (this.backup = rig.copy());
        rig.bringBack(this.backup);
        this.backup = undefined;
        return lib.restore(store, options);
      },
    };
    // An edition that follows one which is dropped unreleased is too rare to leave to chance.
    const waiting = before.filter(({ state }) => state === "embargoed");
    const dropped = waiting.find(({ editionId }) => waiting.some(({ previous }) => previous === editionId));
    const follower = waiting.find(({ previous }) => previous && !this.everLive.has(previous));
    const urged = { drop: () => on(dropped, lib.withdraw), follow: () => on(follower, lib.release) };
    const urge = random.oneIn(2) && (dropped ? "drop" : follower && "follow");
    const name = urge || random.pick(Object.keys(actions));
    let result;
    try {
      result = await { ...actions, ...urged }[name]();
    } catch (error) {
      if (error.failure !== "refused") throw error;
    }

    const after = this.entries();
    for (const { editionId, state } of after) if (state === "live") this.everLive.add(editionId);
    // One `release --due` can make an edition live and then supersede it.
    for (const { record } of result?.versions ?? []) {
      for (const { edition_id, to } of lib.stateChanges(record)) if (to === "live") this.everLive.add(edition_id);
    }
    const stateIn = (entries, id) => entries.find(({ editionId }) => editionId === id)?.state;
    const moved = [...this.markers.keys()].filter((id) => stateIn(before, id) !== stateIn(after, id));
    const hidden = moved.filter((id) => !this.everLive.has(id));
    if (name === "expunge" && result && !this.everLive.has(result.edition.edition_id)) this.never.push(...own);
    if (hidden.length === 0 || name === "due") return;
    // The reason of a seal describes its edition, and is as secret as that.
    (actions[name] === seal ? this.markers.get(hidden[0]) : this.never).push(options.reason);
    if (hidden.length === moved.length && name !== "restore") this.never.push(options.actor, instant(rig.nowUs));
  }

  async seal(n, options) {
    const { rig, random } = this;
    const productId = random.oneIn(5) ? `product${n}` : random.pick(["first-p", "first-p", "second-p"]);
    const files = {
      "same.csv": "the same in all",
      [`folder${n}/name${n}.csv`]: `content${n}`,
      "table.csv": `table${n}`,
    };
    const isEmbargoed = rig.json(rig.paths(isRoot).at(-1)).embargo;
    const releaseAtUs = isEmbargoed && !random.oneIn(3) ? rig.nowUs + random.below(30) * DAY + 1234e6 : undefined;
    if (releaseAtUs) this.never.push(instant(releaseAtUs));
    const folder = writeFiles(`${this.folder}/${n}`, files);
    const { record } = await lib.seal(rig.store, {
      ...options,
      label: `label${n}`,
      releaseAtUs,
      sources: [{ productId, folder }],
    });
    const { edition_id, entry } = lib.stateChanges(record).find(({ from }) => from === null);
    const contents = [`content${n}`, `table${n}`];
    this.never.push(entry.manifest_sha256, record.root_sha256, record.changes[0].leaf_sha256.to, record.catalog_id);
    this.markers.set(edition_id, [
      edition_id,
      productId,
      `label${n}`,
      `folder${n}`,
      `name${n}`,
      ...contents,
      ...contents.map(hashOf),
    ]);
  }
}

function assertNoSecret(copy, secrets, where) {
  // The page's script and glossary name every state.
  const texts = copy.paths(/./).map((path) => [path, `${path}\n${copy.text(path)}`]);
  for (const secret of secrets) {
    const holder = texts.find(([path, text]) =>
      text.includes(secret) && !(/^(history\.html$|assets\/)/.test(path) && secret.startsWith('"'))
    );
    assert.equal(holder?.[0], undefined, `${where}: ${secret} is there`);
  }
}

const liveIn = async (store) =>
  (await (await (await lib.History.open(store)).snapshot()).editions({ state: "live" })).map(({ edition_id }) =>
    edition_id
  );
const chainOf = async (store) =>
  (await (await lib.History.open(store)).versions()).map(({ record_sha256 }) => record_sha256);

Deno.test("nothing unreleased is ever in a published copy, whenever it is published, and its chain can be worked out again", async () => {
  const signer = await generateSigner("example.org");
  const totals = { hidden: 0, kills: 0, versions: 0 };
  for (let seed = 0; seed < SEEDS; seed++) {
    using temp = tempFolder();
    const random = new Random(seed);
    const world = new World(random, temp.path);
    const { rig } = world;
    await lib.init(rig.store, { ...rig.options, embargo: seed % 2 === 0 });
    const [steps, killed, once] = [new Rig(), new Rig(), new Rig()];
    const anchors = new Set();
    // The page says when it was made, which is no time of the source's.
    const options = () => ({ signer, nowUs: rig.nowUs + 600e6 });
    for (let step = 0; step < 40; step++) {
      const where = `seed ${seed}, step ${step}`;
      await world.step();
      const secrets = world.secrets();
      const [was, watched] = [steps.copy(), new FaultyStore(steps.store)];
      const { versions, damage } = await lib.publish(rig.store, watched, options());
      assert.deepEqual(damage, [], where);
      if (versions === 0) {
        assert.deepEqual(watched.operations.filter((one) => writes(one) || one.name === "lock"), [], where);
      }
      anchors.add(steps.text("anchor.txt"));
      assertNoSecret(steps, secrets, where);
      assert.deepEqual(await liveIn(steps.store), await liveIn(rig.store), where);
      for (const path of was.paths(/^history\/\d/)) {
        assert.deepEqual(steps.objects.get(path), was.objects.get(path), where);
      }
      if (random.oneIn(8)) {
        await lib.prune(steps.store, { actor: "keeper", ...options(), keepVersions: 2, expireAfter: "5m" });
      }

      if (!random.oneIn(2)) continue;
      let left = random.below(30);
      const dying = new FaultyStore(killed.store, {
        intercept: (one) => writes(one) && left-- === 0 ? "crash" : undefined,
      });
      await lib.publish(rig.store, dying, options()).catch((error) => {
        assert.match(error.message, /injected fault/, where);
        totals.kills++;
      });
      assertNoSecret(killed, secrets, `${where}, killed`);
    }

    for (const copy of [killed, once]) await lib.publish(rig.store, copy.store, options());
    for (const copy of [steps, killed, once]) {
      assertNoSecret(copy, world.secrets(), `seed ${seed}`);
      // The anchor's last line covers the audit report, which says when and how the copy was checked.
      const made =
        async () => [await chainOf(copy.store), copy.text("anchor.txt").split("derived ")[0], pageHashes(copy.objects)];
      const before = await made();
      copy.objects.delete("anchor.txt");
      await lib.publish(rig.store, copy.store, options());
      assert.deepEqual(await made(), before, `seed ${seed}`);
      const { findings } = await copy.verify(options());
      assert.deepEqual(findings.filter(({ severity }) => severity !== "note"), [], `seed ${seed}`);
      const files = (rig) => rig.paths(/^latest\//).map((path) => [path, rig.text(path)]);
      assert.deepEqual(files(copy), files(once), `seed ${seed}`);
    }
    const verified = await lib.verifyChain(steps.store, { ...options(), depth: "links" });
    for (const text of anchors) {
      assert.deepEqual(
        (await lib.checkAnchor(verified, { text, path: "kept", verifier: signer })).findings,
        [],
        `seed ${seed}`,
      );
    }
    totals.hidden += world.markers.size - world.everLive.size;
    totals.versions += verified.slots.length;
  }
  console.log(totals);
  assert.ok(Object.values(totals).every((count) => count >= SEEDS), JSON.stringify(totals));
});
