/** What is particular to Azure, on Azurite behind a faulty proxy. */

import assert from "node:assert/strict";
import { type Azurite, startAzurite } from "../../../tools/testing/azurite.ts";
import { annals, ok } from "../../../tools/testing/cli.ts";
import { azureCloud, azureFailure as failure, isDelete, isPut, pathOf, stage } from "../../../tools/testing/clouds.ts";
import { type Asked, once, staticHost } from "../../../tools/testing/proxy.ts";
import { EDITION, isRecord, isRoot, rootAt } from "../../../tools/testing/rig.ts";
import { toBytes } from "../../base/bytes.ts";
import * as lib from "../../mod.ts";

const isLeaf = (path: string) => path.startsWith("inventory/leaves/");
const isListing = ({ url }: Asked) => url.searchParams.get("comp") === "list";

async function stageOn(azurite: Azurite) {
  const staged = await stage(azureCloud(azurite));
  const container = new URL(staged.access().url).pathname;
  /** Ends the lease at once, as its lapse would. */
  const lapse = () =>
    azurite.request(`${container}/LOCK?comp=lease`, {
      method: "PUT",
      headers: { "x-ms-lease-action": "break", "x-ms-lease-break-period": "0" },
    });
  return {
    ...staged,
    container,
    lapse,
    /** Holds one request up, past the lease, while something else happens. */
    stall(picks: (asked: Asked) => boolean, meanwhile: () => Promise<unknown>) {
      staged.proxy.fault = once(picks, async (_, pass) => {
        await lapse();
        await meanwhile();
        return pass();
      });
    },
  };
}

type Stage = Awaited<ReturnType<typeof stageOn>>;

const SCENARIOS: Record<string, (stage: Stage, azurite: Azurite) => Promise<void>> = {
  async "both statuses mean exists, and a lease error with either does not"({ proxy, store, rig }) {
    const create = (content: Uint8Array) => store.create([{ path: rootAt(7), content }]);
    for (const answer of [failure(409, "BlobAlreadyExists"), failure(412, "ConditionNotMet")]) {
      proxy.fault = ({ method }, pass) => method === "PUT" ? answer : pass();
      assert.deepEqual([await create(rig.objects.get(rootAt(7))!), await create(toBytes("x"))].flat(), [
        "same",
        "different",
      ]);
    }
    for (const answer of [failure(409, "LeaseAlreadyPresent"), failure(412, "LeaseIdMissing")]) {
      proxy.fault = ({ method }, pass) => method === "PUT" ? answer : pass();
      await assert.rejects(create(toBytes("x")), { failure: "unfinished", message: /Lease/ });
    }
  },

  async "short and empty pages give the whole listing"({ proxy, store, rival }) {
    proxy.fault = async ({ url }, pass) => {
      const marker = url.searchParams.get("marker") ?? "";
      url.searchParams.set("maxresults", "2");
      url.searchParams.set("marker", marker.replace("after-empty&", ""));
      const answer = await pass();
      if (marker.startsWith("after-empty&")) return answer;
      const body =
        `<EnumerationResults><Blobs/><NextMarker>after-empty&amp;${marker}</NextMarker></EnumerationResults>`;
      return { status: 200, headers: { "x-ms-request-id": "1" }, body };
    };
    assert.deepEqual(await store.list("inventory/leaves"), await rival.list("inventory/leaves"));
    assert.ok(proxy.requests.length >= 6);
  },

  async "a listing that fails on its second page, is cut short or never ends deletes nothing"(s) {
    const page = (body: string) => ({ status: 200, headers: { "x-ms-request-id": "1" }, body });
    const seconds = [
      failure(500, "InternalError"),
      failure(404, "BlobNotFound"),
      page("<EnumerationResults><Blobs>"),
      page("<EnumerationResults><NextMarker>again</NextMarker></EnumerationResults>"),
    ];
    for (const second of seconds) {
      s.proxy.fault = ({ url }, pass) => {
        if (url.searchParams.get("prefix") !== "inventory/leaves/") return pass();
        url.searchParams.set("maxresults", "2");
        return url.searchParams.has("marker") ? second : pass();
      };
      await assert.rejects(s.rig.expire(s.store), { failure: "unfinished", message: /Cannot list/ });
    }
    assert.ok(s.proxy.requests.some(isListing) && !s.proxy.requests.some(isDelete));
    await s.assertSound(7);
  },

  async "a writer whose lease lapses until its version has expired does not report success"(s) {
    s.stall(isPut(isRoot), async () => {
      for (let i = 0; i < 4; i++) await s.rig.seal("b", s.rival);
      await s.expireAndSweep();
      assert.equal(await s.rival.size(rootAt(8)), null);
    });
    await assert.rejects(s.rig.seal("late", s.store), { failure: "unfinished", message: /Cannot confirm/ });
    await lib.repair(s.rival, s.rig.options);
    await s.assertSound(11);
    assert.equal(await (await (await lib.History.open(s.rival)).snapshot()).leaf("late"), null);
  },

  async "a writer whose leaves are swept while it stalls writes them again"(s) {
    s.stall(isPut(isRecord), async () => {
      // With its claim left in place, its files would go too, and it would be refused.
      await s.rival.delete((await s.rival.list("sealing")).map(({ name }) => `sealing/${name}`));
      await s.expireAndSweep();
      assert.equal(await s.rival.size(pathOf(s.proxy.requests.find(isPut(isLeaf))!)), null);
    });
    await s.rig.seal("late", s.store);
    await s.assertSound(8);
  },

  async "a writer that resumes after a restore is refused"(s) {
    s.stall(isPut(isRecord), () => lib.restore(s.rival, s.rig.options));
    await assert.rejects(s.rig.seal("late", s.store), { failure: "refused" });
    await s.assertSound(8);
  },

  async "an expiry whose lease lapses deletes nothing more, and the next one finishes"(s) {
    s.stall(isPut((path) => path === "catalog.json"), () => s.rig.seal("b", s.rival));
    await assert.rejects(s.rig.expire(s.store), { failure: "unfinished", message: /lock was lost/ });
    assert.ok(!s.proxy.requests.some(isDelete));
    assert.deepEqual((await s.rig.expire(s.rival)).closed_plans, [2]);
    await s.assertSound(8);
  },

  async "a leaf that is committed again while its deletion is on the way survives"(s) {
    const { swept } = await s.rig.expire(s.rival, { dryRun: true });
    let rivalry: Promise<unknown> | undefined;
    const bringBack = async () => {
      await s.lapse();
      await lib.correct(s.rival, { ...s.rig.options, from: lib.parseWhen("2") });
    };
    s.proxy.fault = async (asked, pass) => {
      if (isDelete(asked) && isLeaf(pathOf(asked))) await (rivalry ??= bringBack());
      return pass();
    };
    await s.rig.expire(s.store);
    await s.assertSound(8);
    assert.equal(swept.filter((path) => s.rig.objects.has(path)).length, 1);
  },

  async "a slow holder renews its lease and is respected, and a lapsed one blocks nobody"(s) {
    const renewed = Promise.withResolvers<void>();
    s.proxy.fault = once(({ headers }) => headers["x-ms-lease-action"] === "renew", (_, pass) => {
      return pass().finally(renewed.resolve);
    });
    const slow = await s.store.lock({ timeoutMs: 0 });
    await renewed.promise;
    await assert.rejects(s.rival.lock({ timeoutMs: 50 }), { message: /still holds the lock/ });
    assert.equal(s.proxy.requests[0]!.headers["x-ms-lease-duration"], "30");
    await s.lapse();
    const next = await s.rival.lock({ timeoutMs: 0 });
    await assert.rejects(s.store.replace("CURRENT", toBytes("")), { message: /lock was lost/ });
    await assert.rejects(s.store.create([{ path: "x", content: toBytes("") }]), { message: /lock was lost/ });
    await slow.release();
    await assert.rejects(s.store.lock({ timeoutMs: 0 }), { message: /still holds the lock/ });
    await next.release();
  },

  async "a version takes its time from the service"({ proxy, store }) {
    proxy.fault = async (_, pass) => {
      const answer = await pass();
      return { ...answer, headers: { ...answer.headers, date: "Thu, 01 May 2025 12:00:00 GMT" } };
    };
    const { record } = await lib.seal(store, { actor: "test", sources: [{ productId: "a", folder: EDITION }] });
    assert.equal(Date.parse(record.created_at), Date.UTC(2025, 4, 1, 12));
  },

  async "a bearer token is sent as a header, and does not follow a redirect"({ proxy, container }, azurite) {
    const env = { AZURE_STORAGE_BEARER_TOKEN: "hush.hush" };
    // Azurite takes bearer tokens only over TLS, so the proxy checks this one and swaps it for a SAS.
    proxy.fault = ({ url, headers }, pass) => {
      if (headers.authorization !== "Bearer hush.hush") return failure(401, "InvalidAuthenticationInfo");
      delete headers.authorization;
      url.search += `${url.search && "&"}${azurite.sas()}`;
      return pass();
    };
    await ok(["seal", proxy.origin + container, "new", EDITION], { env });
    await using other = await staticHost(new Map());
    proxy.fault = ({ url }) => ({ status: 307, headers: { location: other.origin + url.pathname } });
    const { code, stderr } = await annals(["log", proxy.origin + container], { env });
    assert.deepEqual([code, stderr.includes("hush"), other.requests.length], [4, false, 0]);
  },

  async "a SAS allows what it says, and a wrong one or a missing container is exit 4"({ container }, azurite) {
    const url = azurite.origin + container;
    assert.match((await ok(["verify", `${url}?${azurite.sas("r")}`])).stdout, /listing/);
    const runs: [string[], RegExp][] = [
      [["embargo", `${url}?${azurite.sas("rl")}`, "on"], /403/],
      [["verify", `${url}?${azurite.sas().replace("sig=", "sig=x")}`], /403/],
      [["init", `${url}x?${azurite.sas()}`], /ContainerNotFound/],
    ];
    for (const [argv, message] of runs) {
      const { code, stderr } = await annals(argv);
      assert.equal(code, 4, stderr);
      assert.match(stderr, message);
      assert.doesNotMatch(stderr, /sig=/);
    }
  },
};

Deno.test("nothing is lost on Azure behind a faulty proxy", async (t) => {
  await using azurite = await startAzurite();
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    await t.step(name, async () => {
      await using staged = await stageOn(azurite);
      await scenario(staged, azurite);
    });
  }
});
