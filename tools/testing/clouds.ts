/** Azurite and MinIO behind one face, and a catalog staged on either behind a faulty proxy. */

import * as lib from "../../lib/mod.ts";
import type { Timing } from "../../lib/store/http/request.ts";
import type { Azurite } from "./azurite.ts";
import type { Env } from "./cli.ts";
import type { Minio } from "./minio.ts";
import { type Answer, type Asked, type Fault, proxyTo, type Server } from "./proxy.ts";
import { DAY, HOUR, Rig } from "./rig.ts";

/** What a command needs in order to reach a catalog. */
export interface Access {
  url: string;
  env: Env;
}

/** A server on loopback that speaks a cloud's protocol. */
export interface Cloud {
  origin: string;
  /** Makes a new place that holds `files`. The result says how to reach it, directly or through a proxy. */
  place(files?: Map<string, Uint8Array>): Promise<(origin?: string) => Access>;
  /** An error as this cloud words it. */
  failure(status: number, code: string): Answer;
  /** What no message or object may hold. */
  secrets: string[];
}

/** An error as Azure words it. */
export const azureFailure = (status: number, code: string): Answer => ({
  status,
  headers: { "x-ms-error-code": code },
});

/** An error as S3 words it. `more` is further elements. */
export const s3Failure = (status: number, code: string, more = ""): Answer => ({
  status,
  headers: { "x-amz-request-id": "1" },
  body: `<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>${code}</Code>${more}</Error>`,
});

/** Each place is a container. */
export function azureCloud(azurite: Azurite): Cloud {
  const signature = new URLSearchParams(azurite.sas()).get("sig")!;
  return {
    origin: azurite.origin,
    async place(files) {
      const path = await azurite.container(files);
      return (origin = azurite.origin) => ({ url: origin + path, env: { AZURE_STORAGE_SAS_TOKEN: azurite.sas() } });
    },
    failure: azureFailure,
    secrets: [signature, encodeURIComponent(signature)],
  };
}

/** Each place is the prefix `c` in a bucket. */
export function s3Cloud(minio: Pick<Minio, "origin" | "env" | "bucket">): Cloud {
  return {
    origin: minio.origin,
    async place(files = new Map()) {
      const url = `${await minio.bucket([...files].map(([path, bytes]) => [`c/${path}`, bytes]))}/c`;
      return (origin = minio.origin) => ({ url, env: { ...minio.env, AWS_ENDPOINT_URL: origin } });
    },
    failure: s3Failure,
    secrets: [minio.env.AWS_SECRET_ACCESS_KEY!, "Signature="],
  };
}

/** For S3, where a test has to wait for a lock to lapse or a deadline to pass. */
export const SHORT_LEASE = { leaseMs: 9000 };

/** Runs a step for each scenario, all at once, since they mostly wait. */
export async function stepsAtOnce<S>(
  t: Deno.TestContext,
  scenarios: Record<string, S>,
  run: (scenario: S) => Promise<void>,
): Promise<void> {
  const together = { sanitizeOps: false, sanitizeResources: false, sanitizeExit: false };
  await Promise.all(
    Object.entries(scenarios).map(([name, scenario]) => t.step({ name, ...together, fn: () => run(scenario) })),
  );
}

/** Opens a store that hardly pauses between attempts. */
export function storeAt({ url, env }: Access, timing?: Partial<Timing>): Promise<lib.Store> {
  return lib.openStore(url, { env: (name) => env[name], timing: { backoffMs: 1, ...timing } });
}

/** The catalog's path that a request to either cloud is for. */
export const pathOf = ({ url }: Asked): string => url.pathname.split("/").slice(3).join("/");

/** Picks the writes of some paths. */
export const isPut = (test: (path: string) => boolean) => (asked: Asked): boolean =>
  asked.method === "PUT" && test(pathOf(asked));

/** Whether a request deletes something other than a seal's own claim. */
export const isDelete = (asked: Asked): boolean => asked.method === "DELETE" && !pathOf(asked).startsWith("sealing/");

/** Passes a request on, and drops the answer. */
export const loseReply: Fault = async (_, pass) => {
  await pass();
  return null;
};

/** Every object but `LOCK`. */
export async function download(store: lib.Store, folder = ""): Promise<[string, Uint8Array][]> {
  const found = await Promise.all((await store.list(folder)).map(async ({ name, isFolder }) => {
    const path = folder ? `${folder}/${name}` : name;
    if (path === "LOCK") return [];
    return isFolder ? await download(store, path) : [[path, (await store.read(path))!] as [string, Uint8Array]];
  }));
  return found.flat();
}

/** A copy of a catalog in a cloud. One user reaches it through a proxy, and a rival directly. */
export interface Stage extends AsyncDisposable {
  rig: Rig;
  proxy: Server;
  store: lib.Store;
  rival: lib.Store;
  access(origin?: string): Access;
  /** Copies the cloud's objects into the rig, whose checks then apply to them. */
  pull(): Promise<void>;
  /** Both phases of expiry, by the rival. */
  expireAndSweep(): Promise<void>;
  assertSound(versions: number): Promise<void>;
}

let start: Promise<Rig> | undefined;

async function grown(): Promise<Rig> {
  const rig = await Rig.grown(6, DAY);
  rig.nowUs += HOUR;
  await rig.expire();
  await rig.seal("a");
  rig.nowUs += 2 * HOUR;
  return rig;
}

/** Stages seven versions, with an expiry's marks due to be swept and one more root to expire. */
export async function stage(cloud: Cloud, timing?: Partial<Timing>): Promise<Stage> {
  const rig = (await (start ??= grown())).copy();
  const access = await cloud.place(rig.objects);
  const proxy = await proxyTo(cloud.origin);
  const [store, rival] = [await storeAt(access(proxy.origin), timing), await storeAt(access())];
  const pull = async (): Promise<void> => {
    const objects = await download(rival);
    rig.objects.clear();
    for (const [path, bytes] of objects) rig.objects.set(path, bytes);
    rig.save();
  };
  return {
    rig,
    proxy,
    store,
    rival,
    access,
    pull,
    async expireAndSweep() {
      await pull();
      for (let phase = 0; phase < 2; phase++) {
        rig.nowUs += 2 * HOUR;
        await rig.expire(rival);
      }
    },
    async assertSound(versions) {
      await pull();
      await rig.assertSound(versions);
    },
    [Symbol.asyncDispose]: () => proxy[Symbol.asyncDispose](),
  };
}
