/** S3's multipart uploads. Their parts are billed until the upload is completed or aborted. */

import { present } from "../../base/assert.ts";
import { toBytes } from "../../base/bytes.ts";
import { onInterrupt } from "../../base/interrupt.ts";
import { servingHeaders } from "../cloud/cloud.ts";
import { quotedEtag, xmlField } from "../cloud/listing.ts";
import { RequestFailure } from "../http/request.ts";
import type { Bucket, BucketAnswer, BucketCall } from "./bucket.ts";
import { etagIn } from "./lock.ts";

/** Makes a request that changes something until it gets through, and gives what `use` makes of the answer. */
export type Sender = <T>(request: BucketCall, use: (answer: BucketAnswer) => T) => Promise<T>;

/** After these an upload must start again, unless the object is there by now. */
const DECLINED_CODES = ["PreconditionFailed", "ConditionalRequestConflict", "NoSuchUpload"];

/** The text of an element that an answer must have. */
function required({ xml }: BucketAnswer, name: string): string {
  const text = xmlField(xml, name);
  if (!text) throw new RequestFailure(`the answer lacks the ${name} that S3 always sends`, 0);
  return text;
}

/** Discards an upload's parts. One that has ended already is no error. */
export async function abortUpload(bucket: Bucket, { path, id }: { path: string; id: string }): Promise<void> {
  const request: BucketCall = { method: "DELETE", path, query: { uploadId: id }, expected: ["NoSuchUpload"] };
  await bucket.client.retrying(`abort the upload of ${path}`, () => bucket.command(request));
}

/** One upload. It begins with its first part. */
export class Multipart {
  #id: Promise<string> | undefined;
  #isComplete = false;
  #forget = (): void => {};

  constructor(readonly bucket: Bucket, readonly path: string, readonly send: Sender) {}

  /** Sends a part, and gives its ETag. */
  async part(index: number, body: Uint8Array): Promise<string> {
    return await this.send({ ...await this.#partAt(index), body }, ({ headers }) => etagIn(headers));
  }

  /** Has the service take a part from another object, which `headers` name. */
  async copyPart(index: number, headers: Record<string, string>): Promise<string> {
    const request = { ...await this.#partAt(index), headers, result: "CopyPartResult" };
    return await this.send(request, (answer) => required(answer, "ETag"));
  }

  /** Makes the object visible, and gives its ETag. Null if the service declined. */
  async complete(etags: string[], options: { ifAbsent: boolean; send?: Sender }): Promise<string | null> {
    const { ifAbsent, send = this.send } = options;
    const parts = etags.map((etag, i) =>
      `<Part><PartNumber>${i + 1}</PartNumber><ETag>${quotedEtag(etag)}</ETag></Part>`
    );
    const etag = await send({
      method: "POST",
      path: this.path,
      query: { uploadId: await present(this.#id, "the upload") },
      headers: { "content-type": "application/xml", ...ifAbsent ? { "if-none-match": "*" } : {} },
      body: toBytes(`<CompleteMultipartUpload>${parts.join("")}</CompleteMultipartUpload>`),
      expected: DECLINED_CODES,
      result: "CompleteMultipartUploadResult",
    }, ({ code, xml }) => code === null ? xmlField(xml, "ETag") ?? "" : null);
    this.#isComplete = etag !== null;
    return etag;
  }

  /** Aborts the upload unless it is complete. It never fails, since an expiry aborts what is left behind. */
  async [Symbol.asyncDispose](): Promise<void> {
    const id = await this.#id?.catch(() => null);
    if (id && !this.#isComplete) await abortUpload(this.bucket, { path: this.path, id }).catch(() => {});
    this.#forget();
  }

  async #partAt(index: number): Promise<BucketCall> {
    const uploadId = await (this.#id ??= this.#begin());
    return { method: "PUT", path: this.path, query: { partNumber: `${index + 1}`, uploadId } };
  }

  #begin(): Promise<string> {
    this.#forget = onInterrupt(() => this[Symbol.asyncDispose]());
    return this.send({
      method: "POST",
      path: this.path,
      query: { uploads: "" },
      headers: servingHeaders(this.path),
      result: "InitiateMultipartUploadResult",
    }, (answer) => required(answer, "UploadId"));
  }
}
