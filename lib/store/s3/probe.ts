/** Finds out, before anything is written, whether a server keeps the promises that writing rests on. */

import { toBytes } from "../../base/bytes.ts";
import { type AnnalsError, refused } from "../../base/errors.ts";
import { RequestFailure } from "../http/request.ts";
import type { Bucket } from "./bucket.ts";
import { etagIn } from "./lock.ts";
import { Multipart, type Sender } from "./multipart.ts";

/** The object that the conditions are tried on. It stays, so that a writer needs no right to delete. */
export const PROBE_OBJECT = "LOCK.probe";
const BODY = toBytes("annals tries on this object whether the server honours conditions.\n");
const NO_SUCH_ETAG = `"${"0".repeat(32)}"`;
/** Where each write gives a new ETag, as under a KMS key, another writer's probe can spoil a round of ours. */
const MATCH_ROUNDS = 8;

function unsafe({ settings }: Bucket, why: string): AnnalsError {
  return refused(`Cannot write to ${settings.location}: the server ${why}. It can still be read.`);
}

/** Throws unless a write honours `If-None-Match` and `If-Match`, and a request that is past its deadline is refused. */
export async function probeConditions(bucket: Bucket, send: Sender): Promise<void> {
  const { credentials, location, howToSignIn } = bucket.settings;
  if (!credentials) throw refused(`Cannot write to ${location}: there are no credentials. ${howToSignIn}`);
  const expected = ["PreconditionFailed", "NotImplemented"];
  const codeAfter = (headers: Record<string, string>): Promise<string | null> =>
    send({ method: "PUT", path: PROBE_OBJECT, headers, body: BODY, expected }, ({ code }) => code);
  const create = (): Promise<string | null> => codeAfter({ "if-none-match": "*" });
  // The first may find no object there.
  if ((await create() ?? await create()) !== "PreconditionFailed") {
    throw unsafe(bucket, "does not honour If-None-Match, so one writer could overwrite another's version");
  }
  const takesMatch = async (): Promise<boolean> => {
    for (let round = 0; round < MATCH_ROUNDS; round++) {
      const etag = await send({ method: "GET", path: PROBE_OBJECT }, ({ headers }) => etagIn(headers));
      for (const isQuoted of [true, false]) {
        if (await codeAfter(bucket.ifMatch(etag, isQuoted)) !== null) continue;
        bucket.quotesEtags = isQuoted;
        return true;
      }
    }
    return false;
  };
  if (!await takesMatch()) throw unsafe(bucket, "refuses If-Match even with the right ETag, so its lock would jam");
  const [matched, isLateTaken] = await Promise.all([
    codeAfter(bucket.ifMatch(NO_SUCH_ETAG)),
    bucket.client.retrying(`read ${PROBE_OBJECT}`, () => takesLateRequest(bucket)),
  ]);
  if (matched !== "PreconditionFailed") {
    throw unsafe(bucket, "does not honour If-Match, so two writers could both hold the lock");
  }
  if (isLateTaken) throw unsafe(bucket, "takes a signed request that has expired, so a late deletion could do harm");
}

async function takesLateRequest(bucket: Bucket): Promise<boolean> {
  const deadlineMs = Math.floor(bucket.clockMs() / 1000) * 1000 - 2000;
  try {
    await bucket.command({ method: "GET", path: PROBE_OBJECT, deadlineMs });
    return true;
  } catch (error) {
    if (error instanceof RequestFailure && error.isRefusal) return false;
    throw error;
  }
}

/** Throws unless an upload in parts honours `If-None-Match` too. It follows {@link probeConditions}. */
export async function probeMultipart(bucket: Bucket, send: Sender): Promise<void> {
  await using upload = new Multipart(bucket, PROBE_OBJECT, send);
  if (await upload.complete([await upload.part(0, BODY)], { ifAbsent: true }) === null) return;
  throw unsafe(bucket, "does not honour If-None-Match on a large object, so one writer could overwrite another's");
}
