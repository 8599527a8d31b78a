import { mapConcurrent } from "../../base/concurrent.ts";
import { isSafePath } from "../../base/content.ts";
import { CATALOG_PATH } from "../../format/paths.ts";
import { CloudStore, type PutOptions, servingHeaders } from "../cloud/cloud.ts";
import type { LeaseTerms } from "../cloud/lease.ts";
import { allPages, type Page } from "../cloud/listing.ts";
import { copyInParts, Uploader } from "../cloud/parts.ts";
import type { Reply, Timing } from "../http/request.ts";
import type { Copy, NewObject, StorePlace } from "../store.ts";
import { Bucket } from "./bucket.ts";
import { Fence } from "./fence.ts";
import { objectPage, uploadPage } from "./listing.ts";
import { etagIn, ObjectLease } from "./lock.ts";
import { abortUpload, Multipart, type Sender } from "./multipart.ts";
import { PROBE_OBJECT, probeConditions, probeMultipart } from "./probe.ts";
import type { BucketSettings } from "./settings.ts";

const MIB = 1024 * 1024;
const MAX_PARTS = 10_000;
const PARTS = { maxParts: MAX_PARTS, partBytes: 8 * MIB };
/** S3 copies up to 5 GiB in one request, but a server may say nothing until it is done. */
const COPIED_PART_BYTES = 128 * MIB;
/** No upload takes this long. */
const ABANDONED_AFTER_MS = 7 * 24 * 3600_000;
/** A bucket may be shared with other programs, whose uploads are left alone. */
const OWN_PATH = /^(archive|history|inventory|latest|products|quarantine)\//;

/** A catalog in an S3 bucket, or under a prefix in one. */
export class S3Store extends CloudStore {
  readonly canList = true;
  #bucket: Bucket;
  #fence: Fence;
  #uploader = new Uploader(PARTS);
  #probes = new Map<unknown, Promise<void>>();

  constructor(settings: BucketSettings, timing?: Partial<Timing>) {
    const bucket = new Bucket(settings, timing);
    super(bucket.client);
    this.#bucket = bucket;
    this.#fence = new Fence(bucket);
  }

  place(): StorePlace {
    return { bucket: this.#bucket.settings };
  }

  /** The service's clock, in whole seconds. */
  nowMs(): Promise<number> {
    return this.client.retrying("read the time", async () => {
      await (await this.get(CATALOG_PATH, {}))?.discard();
      return Math.floor(this.#bucket.clockMs() / 1000) * 1000;
    });
  }

  async abortAbandoned(nowMs: number): Promise<void> {
    const uploads = await allPages(this.client, "list open uploads", (marker) => uploadPage(this.#bucket, marker));
    const old = uploads.filter(({ path, beganMs }) =>
      nowMs - beganMs > ABANDONED_AFTER_MS && isSafePath(path) && OWN_PATH.test(path)
    );
    await mapConcurrent(old, this.concurrency, (upload) => abortUpload(this.#bucket, upload));
  }

  protected async get(path: string, headers: Record<string, string>): Promise<Reply | null> {
    const answer = await this.#bucket.call({ method: "GET", path, headers, expected: ["NoSuchKey", "InvalidRange"] });
    return answer.code === "NoSuchKey" ? null : answer;
  }

  protected async page(folder: string, at: { marker: string; from?: string }): Promise<Page> {
    const page = await objectPage(this.#bucket, { folder, ...at });
    return folder === "" ? { ...page, entries: page.entries.filter(([name]) => name !== PROBE_OBJECT) } : page;
  }

  protected async put(object: NewObject, { ifAbsent, unseen }: PutOptions): Promise<string | null> {
    const { path } = object;
    const send = await this.#senderTo(path, { ifAbsent, unseen });
    const headers = { ...servingHeaders(path), ...ifAbsent ? { "if-none-match": "*" } : {} };
    await using upload = new Multipart(this.#bucket, path, this.#sendUnfenced);
    return await this.#uploader.send(object, {
      whole: (body) =>
        send(
          { method: "PUT", path, headers, body, expected: ["PreconditionFailed"] },
          (answer) => answer.code === null ? etagIn(answer.headers) : null,
        ),
      part: (index, body) => upload.part(index, body),
      finish: async (etags) => {
        if (ifAbsent && !unseen) await this.#probe(probeMultipart);
        return await upload.complete(etags, { ifAbsent, send });
      },
    });
  }

  protected async duplicate({ from, to, sizeBytes }: Copy, { ifAbsent }: PutOptions): Promise<boolean> {
    const send = await this.#senderTo(to, { ifAbsent });
    const source = { "x-amz-copy-source": `/${this.#bucket.settings.bucket}/${this.#bucket.keyOf(from)}` };
    if (sizeBytes <= COPIED_PART_BYTES) {
      const headers = { ...source, ...servingHeaders(to), "x-amz-metadata-directive": "REPLACE" };
      return await send({ method: "PUT", path: to, headers, result: "CopyObjectResult" }, () => true);
    }
    await using upload = new Multipart(this.#bucket, to, this.#sendUnfenced);
    const etags = await copyInParts(
      { sizeBytes, partBytes: Math.max(COPIED_PART_BYTES, Math.ceil(sizeBytes / MAX_PARTS)) },
      (index, range) => upload.copyPart(index, { ...source, "x-amz-copy-source-range": range }),
    );
    return await upload.complete(etags, { ifAbsent, send }) !== null;
  }

  protected async remove(paths: string[]): Promise<void> {
    await this.#probe(probeConditions);
    const send = this.#fence.sender("delete", this.heldLock?.lease);
    const remove = (path: string): Promise<void> => send({ method: "DELETE", path, expected: ["NoSuchKey"] }, () => {});
    await mapConcurrent(paths, this.concurrency, remove);
  }

  protected async leaseTerms(): Promise<LeaseTerms> {
    await this.#probe(probeConditions);
    return new ObjectLease(this.#bucket, this.#fence);
  }

  /** Waits until `path` may be written, and gives the sender of the request that makes the object appear. */
  async #senderTo(path: string, { ifAbsent, unseen }: PutOptions): Promise<Sender> {
    await this.#probe(probeConditions);
    await this.#fence.clear(path);
    // Nobody else uses an unseen path, so a late request there does no harm, and needs no deadline.
    return unseen ? this.#sendUnfenced : this.#fence.sender(ifAbsent ? "create" : "replace", this.heldLock?.lease);
  }

  /** For requests that nobody can be misled by, however late they come. */
  #sendUnfenced: Sender = (request, use) =>
    this.change(`write ${request.path}`, async () => use(await this.#bucket.command(request)));

  /** Runs a probe once, unless it fails. */
  #probe(probe: typeof probeConditions): Promise<void> {
    const probing = this.#probes.get(probe) ?? probe(this.#bucket, this.#sendUnfenced).catch((error) => {
      this.#probes.delete(probe);
      throw error;
    });
    this.#probes.set(probe, probing);
    return probing;
  }
}
