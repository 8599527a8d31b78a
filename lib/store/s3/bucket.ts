/** S3's REST conventions: signed requests, error documents, and the service's clock. */

import { md5Base64, sha256Aside } from "../../base/hash.ts";
import { encodedPath, uriEncoded } from "../address.ts";
import { bodyText, xmlField } from "../cloud/listing.ts";
import { Client, type Reply, type Request, RequestFailure, statusFailure, type Timing } from "../http/request.ts";
import { type BucketSettings, bucketUrl, DEFAULT_REGION, REGION_NAME } from "./settings.ts";
import { RequestSigner, withQuery } from "./sign.ts";

/** Failures that pass, though their status does not say so. */
const PASSING_CODES = [
  "ConditionalRequestConflict",
  "OperationAborted",
  "RequestTimeout",
  "BadDigest",
  "XAmzContentSHA256Mismatch",
  "IncompleteBody",
];
/** What a bucket with Object Lock says of a body that has no `Content-MD5`. */
const MD5_CODES = ["InvalidRequest", "MissingContentMD5"];
/** A larger body is vouched for by its SHA-256 where that is possible, which costs this thread far less than MD5. */
const MAX_MD5_BYTES = 1024 * 1024;
const REGION_CODES = ["PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException"];
const CAUSES: Record<string, string> = {
  NoSuchBucket: "the bucket does not exist",
  InvalidBucketName: "no bucket can have that name",
  ExpiredToken: "the session token has expired",
  TokenRefreshRequired: "the session token has expired",
  InvalidToken: "the session token is not valid, or has expired",
  InvalidTokenId: "the session token is not valid, or has expired",
  InvalidAccessKeyId: "the access key is unknown, has expired, or lacks its AWS_SESSION_TOKEN",
  SignatureDoesNotMatch: "the secret key is not that of the access key, or a proxy has changed the request",
  InvalidObjectState: "the object is in an archival storage class, and must be restored first",
  KeyTooLongError: "a key can have at most 1,024 bytes",
};

/** A request to a bucket. */
export interface BucketCall extends Pick<Request, "method" | "headers" | "body"> {
  /** One of the catalog's objects. Without it the request is for the bucket. */
  path?: string;
  query?: Record<string, string>;
  /** The error codes that the caller deals with. */
  expected?: string[];
  /** The service is to refuse the request from this time on, by its own clock. It is in whole seconds. */
  deadlineMs?: number;
  /** The root element of the answer. A 200 can still end in an error, so the answer is read whole. */
  result?: string;
}

/** An answer. `code` is its error code, and null after a success, whose body is in `xml` or still to be read. */
export interface BucketAnswer extends Reply {
  code: string | null;
  xml: string;
}

/** Talks to one bucket. */
export class Bucket {
  readonly client: Client;
  /** Some versions of Ceph and Spaces match an ETag only without its quotes. The probe finds that out. */
  quotesEtags = true;
  #signer: RequestSigner | null;
  #region: string;
  #needsMd5 = false;
  /** The service's clock less `performance.now()`. It errs on the early side. */
  #clockOffsetMs: number | null = null;

  constructor(readonly settings: BucketSettings, timing?: Partial<Timing>) {
    const { location, bucket, credentials, region, caBundle } = settings;
    const address = { location, query: "", authorization: null, container: `s3://${bucket}`, caBundle };
    this.client = new Client(address, timing);
    this.#signer = credentials && new RequestSigner(credentials);
    this.#region = region ?? DEFAULT_REGION;
  }

  /** The service's time, as its answers have told it. It may be a second behind, and is never ahead. */
  clockMs(): number {
    if (this.#clockOffsetMs === null) throw new RequestFailure("the answers lack the Date that S3 always sends");
    return performance.now() + this.#clockOffsetMs;
  }

  /** An object's key, as a URL has it. */
  keyOf(path: string): string {
    return this.settings.prefix.split("/").map(uriEncoded).join("/") + encodedPath(path);
  }

  /** The condition that an object has this ETag, as this server understands it. */
  ifMatch(etag: string, isQuoted = this.quotesEtags): Record<string, string> {
    return { "if-match": isQuoted ? etag : etag.replaceAll('"', "") };
  }

  /** Makes one attempt. Different errors share a status, so only the code is trusted to tell them apart. */
  async call(request: BucketCall): Promise<BucketAnswer> {
    const [region, lacksMd5] = [this.#region, this.#goesWithoutMd5(request)];
    const reply = await this.send(request);
    const { status, headers } = reply;
    const isSuccess = status >= 200 && status < 300;
    if (isSuccess && !headers.has("x-amz-request-id") && !headers.has("etag") && !request.result && status !== 204) {
      await reply.discard();
      throw new RequestFailure("the answer did not come from S3", 0);
    }
    if (isSuccess && !request.result) return { ...reply, code: null, xml: "" };
    const xml = await bodyText(reply);
    if (isSuccess && xml.trimEnd().endsWith(`</${request.result}>`)) return { ...reply, code: null, xml };
    const code = /<Error[ >]/.test(xml) && /^\w{1,64}$/.exec(xmlField(xml, "Code") ?? "")?.[0] ||
      { 412: "PreconditionFailed", 416: "InvalidRange" }[status];
    if (code && request.expected?.includes(code) && (status < 500 || status === 501)) return { ...reply, code, xml };
    if (lacksMd5 && code && MD5_CODES.includes(code)) {
      this.#needsMd5 = true;
      throw new RequestFailure("the bucket asks for Content-MD5", 0);
    }
    if (isSuccess && !code) throw new RequestFailure("the answer is not complete", 0);
    const failure = this.#failure({ ...reply, code: code ?? null, xml }, { request, region });
    failure.isRefusal = !!code && !isSuccess && !failure.isBusy;
    throw failure;
  }

  /** Like {@link call}, for a request whose answer is not an object's bytes. */
  async command(request: BucketCall): Promise<BucketAnswer> {
    const answer = await this.call(request);
    await answer.discard();
    return answer;
  }

  /** Signs a request and sends it, whatever the answer may be. */
  async send({ method, path, query = {}, body, deadlineMs, ...request }: BucketCall): Promise<Reply> {
    const region = this.#region;
    const url = `${bucketUrl(this.settings, region)}/${path === undefined ? "" : this.keyOf(path)}`;
    const headers = { ...request.headers };
    if (body && this.#goesWithoutMd5({ body, deadlineMs })) headers["x-amz-content-sha256"] = await sha256Aside(body);
    else if (body) headers["content-md5"] = md5Base64(body);
    // A deadline is given as a start and a length, and the start must not lie in the future.
    const scope = deadlineMs === undefined ? { atMs: Date.now() } : { atMs: deadlineMs - 60_000, expiresSeconds: 60 };
    const signed = this.#signer?.sign({ method, url, query, headers }, { region, ...scope }) ??
      { url: withQuery(url, query), headers };
    const sentMs = performance.now();
    const reply = await this.client.send({ method, body, ...signed }).catch((error) => {
      // An `s3://` URL does not say which host failed, and a forgotten endpoint means AWS.
      if (error instanceof RequestFailure) error.message += ` (${new URL(url).origin})`;
      throw error;
    });
    const dateMs = Date.parse(reply.headers.get("date") ?? "");
    if (!Number.isNaN(dateMs)) {
      // The date is cut to whole seconds, so an earlier estimate is kept if this one allows it.
      const [least, most, known] = [dateMs - performance.now(), dateMs + 1000 - sentMs, this.#clockOffsetMs];
      this.#clockOffsetMs = known !== null && known > least && known < most ? known : least;
    }
    return reply;
  }

  /** A signature with a deadline cannot cover a SHA-256. */
  #goesWithoutMd5({ body, deadlineMs }: Pick<BucketCall, "body" | "deadlineMs">): boolean {
    return !this.#needsMd5 && deadlineMs === undefined && !!body && body.length > MAX_MD5_BYTES;
  }

  /** Names the cause. The service's own message is left out, since it can quote a key or a token. */
  #failure(answer: BucketAnswer, { request, region }: { request: BucketCall; region: string }): RequestFailure {
    const { code, status, headers, xml } = answer;
    const because = (cause?: string): string => (code ? ` ${code}` : "") + (cause ? ` (${cause})` : "");
    const again = (cause?: string): RequestFailure =>
      new RequestFailure(`the host answered ${status}${because(cause)}`, 0);
    const dateMs = Date.parse(headers.get("date") ?? "");
    const named = headers.get("x-amz-bucket-region") ?? xmlField(xml, "Region") ?? "";
    const isMisdirected = status === 301 || status === 307 || REGION_CODES.includes(code ?? "");
    if (isMisdirected && REGION_NAME.test(named) && named !== region) {
      const cause = `the bucket is in the region ${named}, not ${region}. Set AWS_REGION=${named}`;
      if (this.settings.region !== null) return statusFailure(answer, because(cause));
      this.#region = named;
      return again(cause);
    }
    if (isMisdirected) return statusFailure(answer, because(`the bucket may not be in the region ${region}`));
    if (code === "RequestTimeTooSkewed") {
      const aheadMinutes = Math.round((Date.now() - dateMs) / 60_000);
      const how = aheadMinutes
        ? `${Math.abs(aheadMinutes)} minutes ${aheadMinutes > 0 ? "ahead of" : "behind"}`
        : "too far from";
      return statusFailure(answer, because(`this machine's clock is ${how} the service's`));
    }
    if (status >= 400 && status <= 403 && dateMs + 1000 >= (request.deadlineMs ?? Infinity)) {
      return again("the request came after its deadline");
    }
    if (status < 300 || PASSING_CODES.includes(code ?? "")) return again();
    if (code !== "AccessDenied") return statusFailure(answer, because(code ? CAUSES[code] : undefined));
    const needed = `it takes ${permissionFor(request)}`;
    const who = this.#signer ? `these credentials lack a permission: ${needed}` : "there are no credentials";
    return statusFailure(answer, because(this.#signer ? who : `${who}, and ${needed}. ${this.settings.howToSignIn}`));
  }
}

function permissionFor({ method, path, query = {} }: BucketCall): string {
  if (path === undefined) return "uploads" in query ? "s3:ListBucketMultipartUploads" : "s3:ListBucket";
  if (method === "GET") return "s3:GetObject, and s3:ListBucket to learn that an object is absent";
  if (method === "DELETE") return "uploadId" in query ? "s3:AbortMultipartUpload" : "s3:DeleteObject";
  return "s3:PutObject";
}
