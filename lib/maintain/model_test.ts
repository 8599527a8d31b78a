// Random sequences of commands, judged by a model that shares no code with the library. A command that commits is a row
// of COMMITS, anything else that happens to a catalog is a row of EVENTS, and INVARIANTS are checked after every step.

import assert from "node:assert/strict";
import { indexOf } from "../../tools/testing/archive.ts";
import { tempFolder } from "../../tools/testing/cli.ts";
import { FaultyStore, writes } from "../../tools/testing/faults.ts";
import { mirrored } from "../../tools/testing/mirror.ts";
import { after, dateOf, having, Model, move, queueOf } from "../../tools/testing/model.ts";
import { Random } from "../../tools/testing/random.ts";
import { DAY, hashOf, HOUR, isRecord, isRoot, MINUTE, Rig, rootAt } from "../../tools/testing/rig.ts";
import { SiteModel } from "../../tools/testing/site_model.ts";
import * as lib from "../../mod.ts";

const PRODUCTS = ["9", "10", "__proto__", "\uff5e", "\u{1f4ca}"];
const REFUSED = "refused";
/** The rows of COMMITS that are first tried as a dry run. */
const REHEARSED = ["correct", "prune"];
const ACTIVE = ["live", "embargoed"];
/** Every manifest that has been seen, by its path, since the plain copy may be swept. */
const MANIFESTS = new Map();

/** Throws `error` again unless it is the library's own, for this `failure`. Any other error is a bug, never a refusal. */
function expectFailure(error, failure) {
  if (!(error instanceof lib.AnnalsError) || error.failure !== failure) throw error;
}

/** Waits for a run on a store that may crash. It may fail only if the store did, and only as `unfinished`. */
async function unlessKilled(running, wasKilled) {
  await running.catch((error) => {
    expectFailure(error, "unfinished");
    assert.ok(wasKilled(), error);
  });
}

const instant = (us) => new Date(us / 1000).toISOString();
/** A result without what came of archiving, since a dry run writes no pack and so cannot know that. */
const decided = ({ archive: _, ...result }) => result;
const idsOf = ({ product, id }) => ({ productId: product, editionId: id });
const entriesOf = ({ editions }) =>
  editions.map((e) => [e.product, e.id, e.state, ...e.state === "retired" ? [] : [e.releaseAt, e.since]]).sort();

/**
 * Each gives the library's function, its options, and the versions that it must make, or REFUSED. `next` is a copy of
 * the head to change, `some(...states)` is usually an edition in one of those states, and `lost` has a file missing.
 */
const COMMITS = {
  seal({ random, rig, next, product, folder, step }) {
    Deno.writeTextFileSync(`${folder}/table.csv`, `step\n${step}\n`);
    const today = rig.nowUs - rig.nowUs % DAY;
    const releaseAt = next.embargo && !random.oneIn(4) ? today + random.pick([0, 1, 2, 3, 9]) * DAY : null;
    const queue = queueOf(next, product);
    const previous = queue.findLast((e) => e.releaseAt < releaseAt) ?? having(next, product, "live")[0];
    const edition = { product, id: null, previous: previous?.id ?? null };
    move(next, edition, next.embargo ? "embargoed" : "live").editions.push(Object.assign(edition, { releaseAt }));
    const isBad = releaseAt !== null && (releaseAt < rig.nowUs || queue.some((e) => e.releaseAt === releaseAt));
    const options = { sources: [{ productId: product, folder }], releaseAtUs: releaseAt ?? undefined };
    return [lib.seal, options, isBad ? REFUSED : [next]];
  },
  import({ random, rig, model, next, product, step }) {
    const dates = [0, 1].slice(random.below(2))
      .map((n) =>
        rig.nowUs - random.pick([-DAY, MINUTE, HOUR, 3 * DAY, 90 * DAY, 900 * DAY]) - (2 * step + n + 1) * 1000
      )
      .sort((a, b) => a - b);
    const editions = dates.map((liveFromUs) => {
      const bytes = new TextEncoder().encode(`imported\n${step} ${liveFromUs}\n`);
      const content = { sha256: hashOf(bytes), sizeBytes: bytes.length, open: () => ReadableStream.from([bytes]) };
      return { source: "list", liveFromUs, files: [{ name: "table.csv", read: () => Promise.resolve(content) }] };
    });
    const release = model.chain.find((state) => having(state, product, "live").some((e) => e.claimUs === undefined));
    const alreadyPublic = !random.oneIn(4);
    const isBad = dates.at(-1) > next.atUs || (release && dates.at(-1) >= dateOf(release)) ||
      (next.embargo && !alreadyPublic);
    const goesLive = !release && !next.editions.some((e) => e.product === product && e.claimUs > dates.at(-1));
    for (const claimUs of dates) {
      const edition = { product, id: null, previous: null, claimUs };
      move(next, edition, goesLive && claimUs === dates.at(-1) ? "live" : "superseded").editions.push(edition);
    }
    return [lib.importPast, { productId: product, editions, alreadyPublic }, isBad ? REFUSED : [next]];
  },
  release({ model, next, some, lost }) {
    const edition = some("embargoed");
    const jumps = queueOf(next, edition.product).some((e) =>
      e.releaseAt < edition.releaseAt && model.isInOrder(next, e)
    );
    const ok = edition.state === "embargoed" && edition.id !== lost && !jumps && model.isInOrder(next, edition);
    return [lib.release, idsOf(edition), ok ? [move(next, edition, "live")] : REFUSED];
  },
  due({ rig, model, next, lost }) {
    const dueIn = (product) => queueOf(next, product).filter((e) => e.releaseAt <= rig.nowUs);
    const may = (e) => e.id !== lost && !model.facts.get(e.id).isTakenBack && model.isInOrder(next, e);
    const versions = [];
    for (let firsts; (firsts = PRODUCTS.flatMap((product) => dueIn(product).find(may) ?? [])).length > 0;) {
      for (const edition of firsts) move(next, edition, "live");
      versions.push(next);
      next = after(next, rig.nowUs);
    }
    const call = async (store, options) => {
      const { refused } = await lib.releaseDue(store, options);
      assert.deepEqual(refused.map((e) => e.edition_id).sort(), PRODUCTS.flatMap(dueIn).map((e) => e.id).sort());
    };
    return [call, {}, versions];
  },
  rollback({ random, model, next, some, lost }) {
    const named = some("superseded");
    const to = random.oneIn(3) ? named.id : undefined;
    const [[live], target] = [having(next, named.product, "live"), to ? named : model.earlierOf(next, named.product)];
    const ok = live && target?.state === "superseded" && target.id !== lost && model.facts.get(target.id).wasLive &&
      !model.facts.get(target.id).isExpunged;
    const made = ok ? [move(move(next, live, "withdrawn"), target, "live")] : REFUSED;
    return [lib.rollback, { productId: named.product, to }, made];
  },
  withdraw({ model, next, some }) {
    const edition = some("embargoed");
    const ok = edition.state === "embargoed" || (edition.state === "live" && !model.earlierOf(next, edition.product));
    return [lib.withdraw, idsOf(edition), ok ? [move(next, edition, "withdrawn")] : REFUSED];
  },
  retire({ next, some }) {
    const edition = some("superseded", "withdrawn");
    const ok = ["superseded", "withdrawn"].includes(edition.state);
    return [lib.retire, idsOf(edition), ok ? [move(next, edition, "retired")] : REFUSED];
  },
  reinstate({ model, next, some, lost }) {
    const edition = some("retired");
    if (edition.state !== "retired" || edition.id === lost) return [lib.reinstate, idsOf(edition), REFUSED];
    const { wasLive, last } = model.facts.get(edition.id);
    move(next, edition, wasLive ? "superseded" : "withdrawn");
    edition.replacedAt = last.replacedAt;
    return [lib.reinstate, idsOf(edition), [next]];
  },
  embargo({ random, next }) {
    const embargo = !random.oneIn(3);
    return [lib.setEmbargo, { embargo }, embargo === next.embargo ? [] : [{ ...next, embargo }]];
  },
  describe: ({ next, step }) => [lib.describe, { json: `{"2":1.0,"1":${step}}` }, [next]],
  correct({ random, model, next, lost }) {
    const target = random.pick(random.oneIn(3) ? model.chain : model.chain.slice(-4));
    const now = new Map(next.editions.map((e) => [e.id, e]));
    const same = (a, b) => JSON.stringify(entriesOf({ editions: a })) === JSON.stringify(entriesOf({ editions: b }));
    next.editions = structuredClone(target.editions);
    for (const e of next.editions.filter((e) => !now.has(e.id) || !same([e], [now.get(e.id)]))) {
      const isRequeued = e.state !== now.get(e.id)?.state;
      if (isRequeued || e.releaseAt <= next.atUs || model.facts.get(e.id).wasLive) e.releaseAt = null;
    }
    const [was, is] = [now.get(lost)?.state ?? "retired", next.editions.find((e) => e.id === lost)?.state ?? "retired"];
    const isSame = same(next.editions, model.head.editions) &&
      next.editions.every((e) => e.since === now.get(e.id).since);
    const revives = next.editions.some((e) => ACTIVE.includes(e.state) && model.facts.get(e.id).isExpunged);
    const made = revives || is === "live" || (was === "retired" && is !== "retired") ? REFUSED : isSame ? [] : [next];
    return [lib.correct, { from: lib.parseWhen(`${target.epoch}:${target.seq}`) }, made];
  },
  expunge({ rig, model, next, some, lost }) {
    const edition = some("superseded", "withdrawn", "retired");
    const facts = model.facts.get(edition.id);
    const options = { productId: edition.product, ref: edition.id, reason: `secret ${edition.id}` };
    if (!facts || ACTIVE.includes(edition.state)) return [lib.expunge, options, REFUSED];
    if (edition.id === lost) return [() => {}, {}, []];
    const call = async (store, options) => {
      await lib.expunge(store, options);
      facts.isExpunged = true;
      const [, [path, sha256]] = filesOf(rig, edition.product, edition.id);
      assert.ok(!rig.objects.has(path));
      for (const pack of rig.paths(/\.pack$/)) assert.ok(!(sha256 in indexOf(rig.objects.get(pack)).index.contents));
    };
    return [call, options, facts.isExpunged ? [] : [next]];
  },
  prune({ rig, next }) {
    const old = PRODUCTS.flatMap((product) => having(next, product, "superseded", "withdrawn"))
      .filter((e) => e.since < rig.nowUs - 20 * DAY);
    for (const edition of old) move(next, edition, "retired");
    return [lib.prune, { retireAfter: "20d", keepVersions: 3, expireAfter: "1d" }, old.length > 0 ? [next] : []];
  },
};

/** What a stored root says, read with nothing but `JSON.parse`. */
function storedAt(rig, seq) {
  const root = rig.json(rootAt(seq));
  const us = (text) => text && Date.parse(text) * 1000;
  const listed = Object.entries(root.products).flatMap(([product, { leaf }]) =>
    rig.json(leaf).editions.map((e) => (
      { product, id: e.edition_id, state: e.state, releaseAt: us(e.release_at), since: us(e.state_changed_at) }
    ))
  );
  const retired = root.retired.map((t) => ({ product: t.product_id, id: t.edition_id, state: "retired" }));
  assert.ok(Object.values(root.extensions).every((section) => section?.constructor === Object));
  return {
    epoch: root.restore_epoch,
    embargo: root.embargo,
    atUs: us(root.created_at),
    editions: [...listed, ...retired],
  };
}

/** The paths of an edition's manifest and files, each with the hash that it must have if the manifest gives one. */
function filesOf(rig, product, id) {
  const manifest = `products/${product}/${id}/manifest.json`;
  const pathOf = ({ root, path }) => `products/${product}/${root === "data" ? "data" : id}/${path}`;
  if (!MANIFESTS.has(manifest)) MANIFESTS.set(manifest, rig.json(manifest));
  return [[manifest], ...MANIFESTS.get(manifest).files.map((file) => [pathOf(file), file.digests.sha256])];
}

/** Checks what a stored version makes live, and that it is the expected one. */
function accept({ rig, model }, expected, command, lost = undefined) {
  const stored = storedAt(rig, expected.seq);
  for (const { product, id } of stored.editions.filter((e) => e.state === "live")) {
    for (const [path, sha256] of filesOf(rig, product, id).slice(1)) {
      assert.equal(hashOf(rig.objects.get(path) ?? ""), sha256, "whatever is live has its files");
    }
    const facts = model.facts.get(id);
    if (facts?.wasLive || command === "import" || !(facts?.sealedUnderEmbargo ?? stored.embargo)) continue;
    const isReleased = command === "release" || (command === "due" && (facts.sealedFor ?? Infinity) <= rig.nowUs);
    assert.ok(isReleased, "under embargo, an edition first goes live by a release, and not before its time");
  }
  const newIds = stored.editions.map(({ id }) => id).filter((id) => !model.facts.has(id));
  for (const edition of expected.editions) edition.id ??= newIds.shift();
  for (const { product, id, state } of stored.editions) {
    const paths = filesOf(rig, product, id).map(([path]) => path);
    const isExcused = state === "retired" || model.facts.get(id)?.isExpunged || id === lost;
    assert.ok(isExcused || paths.every((path) => rig.objects.has(path)), "what is not retired is plain");
  }
  const summary = (state) => [state.epoch, state.embargo, state.atUs, entriesOf(state)];
  assert.deepEqual(summary(stored), summary(expected));
  model.add({ ...expected, sha256: hashOf(rig.objects.get(rootAt(expected.seq))) }, command);
}

/** Runs one of COMMITS, now and then while an edition that is not live lacks a file. */
async function commit(world, name) {
  const { random, rig, model } = world;
  const next = after(model.head, rig.nowUs);
  const some = (...states) =>
    random.pick(next.editions.filter((e) => states.includes(e.state) || random.oneIn(12))) ??
      { product: PRODUCTS[0], id: "none" };
  const isOnlyPlain = ({ id }) =>
    !model.facts.get(id).isExpunged && !rig.paths(/packs\.json$/).some((path) => rig.text(path).includes(id));
  const loser = random.oneIn(3) && random.pick(next.editions.filter((e) => e.state !== "live" && isOnlyPlain(e)));
  const [path] = loser ? random.pick(filesOf(rig, loser.product, loser.id)) : [];
  const bytes = rig.objects.get(path);
  const context = {
    ...world,
    step: world.steps.count++,
    next,
    some,
    lost: loser?.id,
    product: random.pick(world.products),
  };
  const [call, options, planned] = COMMITS[name](context);
  const expected = model.head.atUs > rig.nowUs + 5 * MINUTE ? REFUSED : planned;
  world.log.push(`${name} ${JSON.stringify(options)} lost ${loser?.id}: ${expected === REFUSED || expected.length}`);

  rig.objects.delete(path);
  const before = new Map(rig.objects);
  const rehearsal = REHEARSED.includes(name) && expected !== REFUSED &&
    await call(rig.store, { ...rig.options, ...options, dryRun: true });
  assert.deepEqual(rig.objects, before, "a dry run writes nothing");
  const called = call(rig.store, { ...rig.options, ...options });
  if (expected === REFUSED) {
    await assert.rejects(called, { failure: "refused" });
    assert.deepEqual(rig.objects, before);
  } else {
    const result = await called;
    if (rehearsal) assert.deepEqual(decided(result), decided(rehearsal), "a dry run says what the real one does");
    for (const version of expected) accept(world, version, name, loser?.id);
  }
  if (bytes) rig.objects.set(path, bytes);
}

/** Restores, so that the next epoch starts with the content of `from`. A clock that is behind must be settled first. */
async function restore(world, from, { epoch = world.model.head.epoch + 1, branch = undefined } = {}) {
  const { random, rig, model } = world;
  const ahead = model.chain.findIndex((version) => dateOf(version) > rig.nowUs + 5 * MINUTE);
  const wrong = ahead > 0 && random.oneIn(2) ? model.chain.splice(ahead) : [];
  if (ahead >= 0) await assert.rejects(lib.restore(rig.store, { ...rig.options, branch }), { failure: "refused" });
  if (ahead >= 0 && wrong.length === 0) rig.nowUs = dateOf(model.head);
  const atUs = Math.max(rig.nowUs, dateOf(model.head) + 1000);
  model.chain.push(...wrong.map((version) => ({ ...version, redatedUs: atUs })));
  const redateFrom = wrong[0] && lib.parseWhen(`${wrong[0].epoch}:${wrong[0].seq}`);
  world.log.push(`restore from ${from.epoch}:${from.seq}, branch ${branch}, redating ${wrong.length}`);
  await lib.restore(rig.store, { ...rig.options, branch, redateFrom });
  const next = { ...after(from, 0), epoch, atUs, embargo: from.embargo || model.head.embargo };
  for (const product of PRODUCTS) {
    const [[live], [lastLive]] = [next, model.head].map((state) => having(state, product, "live"));
    if (
      !live || live.id === lastLive?.id ||
      !(model.facts.get(live.id).isTakenBack || model.facts.get(live.id).isExpunged)
    ) continue;
    move(next, live, "withdrawn");
    for (const kept of having(next, product, "superseded")) if (kept.id === lastLive?.id) move(next, kept, "live");
  }
  for (const e of next.editions) {
    if (ACTIVE.includes(e.state) && model.facts.get(e.id).isExpunged) move(next, e, "withdrawn");
  }
  accept(world, next, "restore");
}

const EVENTS = {
  compact: ({ rig }) => lib.compact(rig.store, rig.options),
  async expire({ rig, random }) {
    const retention = { keepVersions: 2 + random.below(3), expireAfter: random.pick(["5m", "10d", "90d"]) };
    const options = { ...rig.options, ...retention };
    const rehearsal = await lib.expire(rig.store, { ...options, dryRun: true });
    assert.deepEqual(await lib.expire(rig.store, options), rehearsal);
  },
  async archive({ rig, random }) {
    // Some runs die at a write, and some outlast the grace period.
    let left = random.oneIn(3) ? random.below(6) : Infinity;
    const dies = (operation) => /^(archive|products)\//.test(operation.path) && writes(operation) && left-- === 0;
    for (let run = random.below(2); run < 2; run++) {
      const store = new FaultyStore(rig.store, { intercept: (operation) => dies(operation) ? "crash" : undefined });
      await unlessKilled(lib.prune(store, rig.options), () => left < 0);
      rig.nowUs += 2 * HOUR;
    }
  },
  jump({ rig, random }) {
    rig.nowUs += random.pick([-10 * MINUTE, -5e6, -2 * DAY, 40 * DAY, 400 * DAY]);
  },
  backUp({ backups, rig, model }) {
    backups.push({ rig: rig.copy(), model: model.copy() });
  },
  async comeBack(world) {
    const { rig, random, model } = world;
    const backup = random.pick(world.backups);
    if (!backup || backup.model.chain.length === model.chain.length) return;
    rig.bringBack(backup.rig);
    await assert.rejects(lib.describe(rig.store, { ...rig.options, json: "{}" }), { failure: "damaged" });
    if (random.oneIn(2)) {
      assert.deepEqual((await lib.repair(rig.store, rig.options)).remaining, []);
    } else await restore(world, backup.model.head);
  },
  async fork(world) {
    const { rig, random, model } = world;
    const backup = random.pick(world.backups);
    if (!backup || backup.model.chain.length === model.chain.length) return;
    const side = { ...world, rig: backup.rig.copy(), model: backup.model.copy() };
    side.rig.nowUs = Math.max(rig.nowUs, side.model.head.atUs) + 1000;
    for (const name of ["describe", random.pick(ODDS), random.pick(ODDS)]) {
      if (name in COMMITS) await commit(side, name);
    }
    for (const path of rig.paths(/^(history|products|archive)\//)) side.rig.objects.set(path, rig.objects.get(path));
    for (const [hash, bytes] of rig.saved) side.rig.saved.set(hash, bytes);

    const before = new Map(side.rig.objects);
    const { remaining } = await lib.repair(side.rig.store, side.rig.options);
    assert.ok(remaining.some(({ code }) => code === "chain-forked"));
    assert.deepEqual(side.rig.objects, before);
    const forks = (await side.rig.verify()).findings.filter(({ code }) => code === "chain-forked");
    const branches = [];
    for (const branch of forks.map(({ fix }) => /--branch (\w+)/.exec(fix)[1])) {
      const { root_sha256 } = (await lib.History.open(side.rig.store, { branch })).head.id;
      branches.push({ branch, model: [model, side.model].find(({ head }) => head.sha256 === root_sha256) });
    }
    assert.equal(branches.length, 2);
    const [chosen, other] = (branches[0].model === model) === random.oneIn(2) ? branches : branches.reverse();
    const backups = world.backups.filter((backup) => chosen.model.extends(backup.model));
    Object.assign(world, { rig: side.rig, model: chosen.model, backups, records: new Map() });
    world.setAside.push(other);
    for (const [id, facts] of chosen.model.facts) {
      facts.isExpunged ||= world.setAside.some(({ model }) => model.facts.get(id)?.isExpunged);
    }
    await restore(world, chosen.model.head, { epoch: model.head.epoch + 1, branch: chosen.branch });
  },
  async damage({ rig, random }) {
    const path = random.pick(rig.paths(/^(inventory\/|CURRENT)/));
    const mentions = (paths, text) => rig.paths(paths).some((other) => rig.text(other).includes(text));
    const isUnneeded = isRoot(path)
      ? mentions(/plan\.json/, hashOf(rig.objects.get(path)))
      : path !== "CURRENT" && !mentions(isRoot, path);
    if (isUnneeded) return;
    rig.write(path, "{}");
    assert.notDeepEqual(await rig.errors(), []);
    assert.deepEqual((await lib.repair(rig.store, rig.options)).remaining, []);
  },
};

/** Those on what goes live are in `accept`, which sees every version. */
const INVARIANTS = {
  async "the catalog verifies, and its history is only added to"({ rig, records }) {
    assert.deepEqual(await rig.errors(), []);
    rig.assertLeavesExist();
    for (const path of rig.paths(/^history\/.*\//)) {
      assert.deepEqual(records.get(path) ?? rig.objects.get(path), rig.objects.get(path), `${path} was replaced`);
      records.set(path, rig.objects.get(path));
    }
    for (const path of records.keys()) assert.ok(rig.objects.has(path) || isRecord(path), `${path} was deleted`);
  },
  async "what was once public stays in the export, and what never was stays out"({ rig, model, random }) {
    const exported = await lib.exportHistory(rig.store, { format: random.pick(["csv", "ntriples", "html"]) });
    let text = "";
    for await (const chunk of exported.chunks()) text += new TextDecoder().decode(chunk);
    for (const [id, { wasLive }] of model.facts) assert.equal(text.includes(id), wasLive, id);
  },
  async "every acknowledged commit can be reached"({ rig, random, setAside, ...world }) {
    const { branch, model } = random.pick([world, world, ...setAside]);
    const history = await lib.History.open(rig.store, { branch });
    assert.deepEqual((await history.versions()).map((v) => v.root_sha256), model.chain.map((v) => v.sha256));
    const { epoch, seq, sha256 } = random.pick(model.chain);
    const snapshot = await history.snapshot(lib.parseWhen(`${epoch}:${seq}`));
    assert.equal(hashOf(snapshot.root.bytes()), sha256);
    await snapshot.leaves();
  },
  async "no past date changes its answer"({ rig, model }) {
    const history = await lib.History.open(rig.store);
    for (const us of model.chain.flatMap((version) => [dateOf(version) - 1000, dateOf(version)]).slice(1)) {
      const { root_sha256 } = await history.resolve(lib.parseWhen(instant(us)));
      assert.equal(root_sha256, model.chain.findLast((version) => dateOf(version) <= us).sha256, instant(us));
    }
  },
  async "a date gives the edition that was live then, by the claims that stand"({ rig, model, random, products }) {
    const [history, productId] = [await lib.History.open(rig.store), random.pick(products)];
    const turns = model.turnsOf(productId);
    assert.equal(turns.at(-1)?.id, having(model.head, productId, "live")[0]?.id, "the last turn is to what is live");
    const editions = (await lib.listEditions(history)).filter(({ product_id }) => product_id === productId);
    for (const us of turns.flatMap(({ atUs }) => [atUs - 1000, atUs])) {
      const expected = turns.findLast(({ atUs }) => atUs <= us)?.id;
      const found = await lib.findEdition(history, { productId, at: lib.parseWhen(instant(us)) })
        .catch((error) => expectFailure(error, "refused"));
      assert.equal(found?.edition_id, expected, instant(us));
      const isBy = (time) => time !== null && Date.parse(time) * 1000 <= us;
      const listed = editions.filter(({ live }) => live.some(({ from, until }) => isBy(from) && !isBy(until)));
      assert.deepEqual(listed.map(({ edition_id }) => edition_id), expected ? [expected] : [], instant(us));
    }
  },
  async "every edition comes back exact, unless it was expunged"({ rig, model, random }) {
    const [ref, facts] = random.pick([...model.facts]) ?? [];
    if (!ref) return;
    const store = new lib.MemoryStore(rig.objects);
    const edition = await lib.findEdition(await lib.History.open(store), { productId: facts.product, ref });
    const reading = lib.catFile(store, { edition, path: "table.csv" }).next();
    if (facts.isExpunged) await assert.rejects(reading, { failure: "refused" });
    else assert.equal(hashOf((await reading).value), filesOf(rig, facts.product, ref)[1][1]);
  },
  async "a mirror follows, through kills, until a fork sets its branch aside"({ rig, mirror, setAside }) {
    if (!mirror.random.oneIn(5)) return;
    if (mirror.forks !== setAside.length) {
      const outcome = await mirrored(rig, mirror.rig).catch((error) => expectFailure(error, "refused"));
      Object.assign(mirror, { forks: setAside.length, rig: outcome ? mirror.rig : new Rig() });
    }
    let left = mirror.random.below(30);
    const dying = new FaultyStore(mirror.rig.store, {
      intercept: (op) => writes(op) && left-- === 0 ? "crash" : undefined,
    });
    await unlessKilled(lib.mirror(rig.store, dying, rig.options), () => left < 0);
    await mirrored(rig, mirror.rig, { expunge: true });
    assert.deepEqual(await mirror.rig.errors(), []);
    assert.equal(await mirror.rig.headSeq(), await rig.headSeq());
    const emptied = rig.copy();
    for (const path of emptied.paths(/^(products|archive)\//)) emptied.objects.delete(path);
    assert.deepEqual((await lib.repair(emptied.store, { ...rig.options, from: mirror.rig.store })).remaining, []);
  },
  async "a site and its mirror have nothing that was taken back or expunged, and only grow"(world) {
    const { rig, model, setAside } = world;
    const contentOf = (id) => filesOf(rig, model.facts.get(id).product, id)[1][1];
    // After a fork, the site may have come from the branch that was set aside.
    if (world.siteForks !== setAside.length) {
      Object.assign(world, { siteForks: setAside.length, site: new SiteModel(world.site.random) });
    }
    await world.site.follow({ rig, model, contentOf });
  },
  async "a changed byte in any edition fails verify"({ rig, model, random }) {
    const [id, facts] = random.pick([...model.facts]) ?? [];
    if (!id) return;
    const plain = filesOf(rig, facts.product, id).slice(0, facts.isExpunged ? 1 : undefined).map(([path]) => path);
    const list = `archive/${facts.product}/packs.json`;
    const packs = rig.objects.has(list)
      ? rig.json(list).packs.map(({ name }) => `archive/${facts.product}/${name}`)
      : [];
    const path = random.pick([...plain, ...packs].filter((path) => rig.objects.has(path)));
    const [bytes, at] = [rig.objects.get(path), random.below(rig.objects.get(path).length)];
    rig.objects.set(path, bytes.map((byte, i) => i === at ? byte ^ 1 << random.below(8) : byte));
    assert.equal((await rig.verify()).ok, false, path);
    rig.objects.set(path, bytes);
  },
};

const ODDS = [
  ...Object.keys(COMMITS),
  ...Object.keys(EVENTS),
  "seal",
  "seal",
  "seal",
  "seal",
  "import",
  "import",
  "due",
  "expire",
  "retire",
  "archive",
];

/** A number of seeds, or a range such as 100-200. */
const [LAST, FIRST = 0] = (Deno.env.get("ANNALS_MODEL_SEEDS") ?? "6").split("-").map(Number).reverse();

for (let seed = FIRST; seed < LAST; seed++) {
  Deno.test(`random commands keep the invariants and agree with the model, seed ${seed}`, async () => {
    using temp = tempFolder();
    const [random, rig] = [new Random(seed), await Rig.grown(1)];
    const model = new Model([{ ...storedAt(rig, 1), seq: 1, sha256: hashOf(rig.objects.get(rootAt(1))) }]);
    const products = PRODUCTS.slice(seed % PRODUCTS.length);
    const world = {
      random,
      rig,
      model,
      products,
      folder: temp.path,
      steps: { count: 0 },
      backups: [],
      mirror: { rig: new Rig(), random: new Random(seed), forks: 0 },
      site: new SiteModel(new Random(seed)),
      siteForks: 0,
      setAside: [],
      records: new Map(),
      log: [],
    };
    let checking = "the step itself";
    try {
      for (let i = 0; i < 80; i++) {
        world.rig.nowUs += random.pick([0, MINUTE, MINUTE, 3 * HOUR, 3 * HOUR, 2 * DAY]);
        const name = checking = i === 0 ? "embargo" : random.pick(ODDS);
        world.log.push(`${instant(world.rig.nowUs)} ${name}, at ${world.model.head.epoch}:${world.model.head.seq}`);
        await (EVENTS[name]?.(world) ?? (name in COMMITS && commit(world, name)));
        world.rig.save();
        for (checking of Object.keys(INVARIANTS)) await INVARIANTS[checking](world);
      }
    } catch (cause) {
      throw new Error(`Failed in "${checking}", after:\n${world.log.slice(-30).join("\n")}`, { cause });
    }
    await world.rig.assertNothingLost(world.model.chain.length);
  });
}
