import { toBytes } from "../../base/bytes.ts";
import { mapConcurrent } from "../../base/concurrent.ts";
import { LEAVES_FOLDER } from "../../format/paths.ts";
import { type Address, objectUrl } from "../address.ts";
import { CloudStore, type PutOptions, servingHeaders } from "../cloud/cloud.ts";
import type { LeaseTerms } from "../cloud/lease.ts";
import type { Page } from "../cloud/listing.ts";
import { copyInParts, Uploader } from "../cloud/parts.ts";
import { Client, type Reply, RequestFailure, type Timing } from "../http/request.ts";
import type { Copy, NewObject } from "../store.ts";
import { blobLease } from "./lease.ts";
import { type Answer, blobPage, type Call, call } from "./service.ts";

const ABSENT = "BlobNotFound";
/** The last is what a writer is told when a rival's commit has discarded its blocks. */
const EXISTS_CODES = ["BlobAlreadyExists", "ConditionNotMet", "InvalidBlockList"];
const COPIED_BLOCK_BYTES = 64 * 1024 * 1024;
const BLOCKS = { maxParts: 50_000, partBytes: 4 * 1024 * 1024 };

const isLeaf = (path: string): boolean => path.startsWith(`${LEAVES_FOLDER}/`);

/** A catalog in an Azure Blob Storage container, or under a prefix in one. */
export class AzureStore extends CloudStore {
  readonly canList: boolean;
  #uploader = new Uploader(BLOCKS);

  constructor(address: Address, timing?: Partial<Timing>) {
    super(new Client(address, timing));
    this.canList = new URLSearchParams(address.query).get("sp")?.includes("l") ?? true;
  }

  /** The service's clock, in whole seconds. */
  async nowMs(): Promise<number> {
    return (await this.#head("catalog.json", ({ headers }) => Date.parse(headers.get("date") ?? "")))!;
  }

  protected async get(path: string, headers: Record<string, string>): Promise<Reply | null> {
    const expected = [ABSENT, "InvalidRange"];
    const answer = await call(this.client, { method: "GET", url: this.#urlOf(path), headers, expected });
    return answer.code === ABSENT ? null : answer;
  }

  protected override measure(path: string): Promise<number | null> {
    return this.#head(path, ({ code, headers }) => {
      return code === ABSENT ? null : parseInt(headers.get("content-length") ?? "", 10);
    });
  }

  protected page(folder: string, { marker }: { marker: string }): Promise<Page> {
    return blobPage(this.client, { folder, marker });
  }

  protected put(object: NewObject, { ifAbsent }: PutOptions): Promise<string | null> {
    const { path } = object;
    const upload = crypto.randomUUID();
    return this.#uploader.send(object, {
      whole: (bytes) => this.#publish(path, bytes, ifAbsent),
      part: async (index, body) => {
        const { id, url } = this.#block(path, upload, index);
        await this.#command(`write ${path}`, { method: "PUT", url, body });
        return id;
      },
      finish: (ids) => this.#publish(path, ids, ifAbsent),
    });
  }

  /**
   * Uses Put Block From URL, since Copy Blob would keep the source's URL, which has the token, among the copy's
   * properties. A firewall or an emulator may not allow it, so a block gets one attempt.
   */
  protected async duplicate({ from, to, sizeBytes }: Copy, { ifAbsent }: PutOptions): Promise<boolean> {
    const { query, authorization } = this.client.address;
    const source: Record<string, string> = { "x-ms-copy-source": this.#urlOf(from) + (query && `?${query}`) };
    if (authorization) source["x-ms-copy-source-authorization"] = authorization;
    const upload = crypto.randomUUID();
    const ids = await copyInParts({ sizeBytes, partBytes: COPIED_BLOCK_BYTES }, async (index, range) => {
      const { id, url } = this.#block(to, upload, index);
      await call(this.client, { method: "PUT", url, headers: { ...source, "x-ms-source-range": range } });
      return id;
    });
    return await this.#publish(to, ids, ifAbsent) !== null;
  }

  /**
   * A blob that has been written since the holder of the lock listed it is left alone: it is no longer the one that
   * was judged. So is a leaf that was not there to be listed.
   */
  protected async remove(paths: string[]): Promise<void> {
    const { heldLock } = this;
    await mapConcurrent(paths, this.concurrency, async (path) => {
      const etag = heldLock?.objects.get(path)?.etag;
      if (!etag && isLeaf(path) && heldLock?.listedFolders.has(LEAVES_FOLDER)) return;
      await this.#command(`delete ${path}`, {
        method: "DELETE",
        url: this.#urlOf(path),
        headers: { "x-ms-delete-snapshots": "include", ...etag ? { "if-match": etag } : {} },
        expected: [ABSENT, "ConditionNotMet"],
      });
    });
  }

  protected leaseTerms(): Promise<LeaseTerms> {
    return Promise.resolve(blobLease(this.client));
  }

  /** A new ETag makes a sweep that listed a leaf earlier, and has lost the lock since, fail to delete it. */
  protected override needsRewriting(path: string): boolean {
    return isLeaf(path);
  }

  #urlOf(path: string): string {
    return objectUrl(this.client.address, path);
  }

  /** A number from the headers of a blob, or of the answer that there is none. */
  #head(path: string, numberIn: (answer: Answer) => number | null): Promise<number | null> {
    return this.client.retrying(`read ${path}`, async () => {
      const number = numberIn(await call(this.client, { method: "HEAD", url: this.#urlOf(path), expected: [ABSENT] }));
      if (Number.isNaN(number)) throw new RequestFailure("the answer lacks a header that Azure always sends");
      return number;
    });
  }

  #command(action: string, request: Call): Promise<Answer> {
    return this.change(action, () => call(this.client, request));
  }

  /** Two writers of one blob share its uncommitted blocks, so each has its own `upload` in their ids. */
  #block(path: string, upload: string, index: number): { id: string; url: string } {
    const id = btoa(upload + String(index).padStart(6, "0"));
    return { id, url: `${this.#urlOf(path)}?comp=block&blockid=${encodeURIComponent(id)}` };
  }

  /** Makes a blob visible, from its bytes or the ids of its blocks. Null if it was to be absent, and is not. */
  async #publish(path: string, content: Uint8Array | string[], ifAbsent: boolean): Promise<string | null> {
    const isList = Array.isArray(content);
    const headers = servingHeaders(path, "x-ms-blob-");
    if (!isList) headers["x-ms-blob-type"] = "BlockBlob";
    if (ifAbsent) headers["if-none-match"] = "*";
    const answer = await this.#command(`write ${path}`, {
      method: "PUT",
      url: this.#urlOf(path) + (isList ? "?comp=blocklist" : ""),
      headers,
      body: isList ? blockList(content) : content,
      expected: ifAbsent ? EXISTS_CODES : [],
    });
    return answer.code === null ? answer.headers.get("etag") ?? "" : null;
  }
}

function blockList(ids: string[]): Uint8Array {
  const list = ids.map((id) => `<Latest>${id}</Latest>`).join("");
  return toBytes(`<?xml version="1.0" encoding="utf-8"?><BlockList>${list}</BlockList>`);
}
