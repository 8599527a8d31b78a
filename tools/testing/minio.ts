/** Runs MinIO, a server that speaks S3, on loopback. */

import { mapConcurrent, sleep } from "../../lib/base/concurrent.ts";
import { xmlField } from "../../lib/store/cloud/listing.ts";
import { Bucket, type BucketAnswer, type BucketCall } from "../../lib/store/s3/bucket.ts";
import { bucketSettings } from "../../lib/store/s3/settings.ts";
import { type Env, tempFolder } from "./cli.ts";
import { needs } from "./tools.ts";

const [SERVER, CURL] = [needs("minio"), needs("curl")];
/** The region that the server insists on. */
export const MINIO_REGION = "eu-west-1";

/** Defines a test that needs MinIO. Without it the test is skipped, and its name says why. */
export function minioTest(name: string, fn: (t: Deno.TestContext, minio: Minio) => Promise<void>): void {
  const ignore = SERVER.ignore || CURL.ignore;
  Deno.test(ignore ? `${name} (skipped: it needs minio and curl on the PATH)` : name, { ignore }, async (t) => {
    await using minio = await startMinio();
    await fn(t, minio);
  });
}

/** A running server. `await using` stops it. */
export interface Minio extends AsyncDisposable {
  origin: string;
  /** The variables that reach it with every right. */
  env: Env;
  /** Makes a bucket that holds `files`, and returns its `s3://` URL. */
  bucket(files?: Iterable<[string, Uint8Array]>): Promise<string>;
  /** Sends a request straight to the server, for the catalog at `url`. */
  request(url: string, call: BucketCall): Promise<BucketAnswer>;
  /** Like `env`, with a session token that has only the rights in `policy`. */
  assume(policy: unknown): Promise<Env>;
}

/** Starts a server on a free port, with a key made for this run. It sends nothing to anybody. */
export async function startMinio(): Promise<Minio> {
  const temp = tempFolder();
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const address = `127.0.0.1:${listener.addr.port}`;
  listener.close();
  const [origin, keyId, secret] = [`http://${address}`, "annals", crypto.randomUUID()];
  const child = new Deno.Command(SERVER.path, {
    args: ["server", `${temp.path}/data`, "--quiet", "--address", address, "--certs-dir", `${temp.path}/certs`],
    clearEnv: true,
    env: {
      HOME: temp.path,
      MINIO_ROOT_USER: keyId,
      MINIO_ROOT_PASSWORD: secret,
      MINIO_SITE_REGION: MINIO_REGION,
      MINIO_BROWSER: "off",
      MINIO_UPDATE: "off",
      MINIO_CALLHOME_ENABLE: "off",
    },
    stdin: "null",
    stdout: "null",
    stderr: "null",
  }).spawn();
  let hasEnded = false;
  const ended = child.status.then(() => hasEnded = true);
  const isReady = async (): Promise<boolean> => {
    const response = await fetch(`${origin}/minio/health/cluster`).catch(() => null);
    await response?.body?.cancel();
    return !!response?.ok;
  };
  while (!await isReady()) {
    if (hasEnded) throw new Error("MinIO did not start");
    await sleep(50);
  }

  const env: Env = {
    AWS_ENDPOINT_URL: origin,
    // A process inherits the environment, so whatever would outrank these is overridden too.
    AWS_ENDPOINT_URL_S3: "",
    AWS_PROFILE: "default",
    AWS_CONFIG_FILE: `${temp.path}/none`,
    AWS_SHARED_CREDENTIALS_FILE: `${temp.path}/none`,
    AWS_REGION: MINIO_REGION,
    AWS_ACCESS_KEY_ID: keyId,
    AWS_SECRET_ACCESS_KEY: secret,
    AWS_SESSION_TOKEN: "",
  };
  const request = (url: string, call: BucketCall): Promise<BucketAnswer> => {
    const bucket = new Bucket(bucketSettings(url, (name) => env[name]));
    return bucket.client.retrying("set up a test", () => bucket.command(call));
  };
  return {
    origin,
    env,
    request,
    async bucket(files = []): Promise<string> {
      const url = `s3://b${crypto.randomUUID()}`;
      await request(url, { method: "PUT" });
      await mapConcurrent([...files], 16, ([path, body]) => request(url, { method: "PUT", path, body }));
      return url;
    },
    async assume(policy): Promise<Env> {
      const form = new URLSearchParams({ Action: "AssumeRole", Version: "2011-06-15", Policy: JSON.stringify(policy) });
      const signing = ["--aws-sigv4", `aws:amz:${MINIO_REGION}:sts`, "--user", `${keyId}:${secret}`];
      const args = ["-s", "--noproxy", "*", ...signing, "-d", `${form}`, `${origin}/`];
      const xml = new TextDecoder().decode((await new Deno.Command(CURL.path, { args }).output()).stdout);
      const [id, key, token] = ["AccessKeyId", "SecretAccessKey", "SessionToken"].map((name) => xmlField(xml, name));
      if (!id || !key || !token) throw new Error(`MinIO gave no session: ${xml}`);
      return { ...env, AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: key, AWS_SESSION_TOKEN: token };
    },
    async [Symbol.asyncDispose](): Promise<void> {
      child.kill("SIGKILL");
      await ended;
      temp[Symbol.dispose]();
    },
  };
}
