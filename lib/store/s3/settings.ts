/** Where a bucket is and who is asking, from an `s3://` URL, the `AWS_*` variables and AWS's shared files. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { isSafePath } from "../../base/content.ts";
import { usage } from "../../base/errors.ts";
import { readLocalText } from "../../base/local.ts";
import { type Env, parseUrl, withoutSecrets } from "../address.ts";
import type { Credentials } from "./sign.ts";

/** The region to ask first if none is set. */
export const DEFAULT_REGION = "us-east-1";
/** A region goes into a host's name and into messages. */
export const REGION_NAME = /^[a-z\d][\w-]{0,62}$/i;
const KEY_NAMES = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
/** Keys of a profile whose credentials only another program or service can give. */
const INDIRECT_KEYS = ["role_arn", "sso_session", "sso_start_url", "credential_process", "login_session"];

/** A catalog in a bucket. */
export interface BucketSettings {
  /** `s3://BUCKET[/PREFIX]`. */
  location: string;
  bucket: string;
  /** Empty, or ends with a slash. */
  prefix: string;
  /** Null for AWS itself. */
  endpoint: string | null;
  /** Whether the bucket goes into the host's name, and not into the path. */
  isVirtualHosted: boolean;
  region: string | null;
  /** A file of certificates to trust. */
  caBundle?: string;
  /** Secret. Without them requests are not signed. */
  credentials: Credentials | null;
  /** What to tell a user who turns out to need credentials, and has none. */
  howToSignIn: string;
}

type Section = Map<string, string>;

/** Reads the settings. It sends no request, and no message repeats a value that may be secret. */
export function bucketSettings(text: string, rawEnv: Env): BucketSettings {
  const env: Env = (name) => rawEnv(name)?.trim() || undefined;
  const [, bucket, path = ""] = /^\s*s3:\/\/([a-z\d][\w.-]*)(?:\/(.*?))?\/*$/is.exec(text) ?? [];
  if (!bucket || (path !== "" && !isSafePath(path)) || path.includes("?")) {
    throw usage(
      "Cannot use the catalog's URL: it must be s3://BUCKET or s3://BUCKET/PREFIX, with no credentials or query",
    );
  }
  const { name, profile, services, sought } = readProfile(env);
  const region = env("AWS_REGION") ?? env("AWS_DEFAULT_REGION") ?? profile.get("region") ?? null;
  if (region !== null && !REGION_NAME.test(region)) throw usage("Cannot use AWS_REGION: it must be such as eu-west-1");
  const named = env("AWS_ENDPOINT_URL_S3") ?? env("AWS_ENDPOINT_URL") ?? services.get("s3.endpoint_url") ??
    profile.get("endpoint_url");
  const style = profile.get("s3.addressing_style");
  const isIndirect = INDIRECT_KEYS.some((key) => profile.has(key));
  return {
    location: `s3://${bucket}${path && `/${path}`}`,
    bucket,
    prefix: path && `${path}/`,
    endpoint: named ? withoutSecrets(parseUrl(named, "AWS_ENDPOINT_URL")) : null,
    // AWS's certificate does not cover a name with a dot.
    isVirtualHosted: /^[a-z\d-]+$/.test(bucket) && (named ? style === "virtual" : style !== "path"),
    region,
    caBundle: env("AWS_CA_BUNDLE") ?? profile.get("ca_bundle"),
    credentials: credentialsIn(env, KEY_NAMES) ?? (isIndirect ? null : credentialsIn(
      (key) => profile.get(key),
      KEY_NAMES.map((key) => key.toLowerCase()),
      ` of the profile "${name}"`,
    )),
    howToSignIn: isIndirect
      ? 'annals cannot sign in as this profile does. Run: eval "$(aws configure export-credentials --format env)"'
      : `Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE: no keys are under ${sought}`,
  };
}

/** The bucket's own URL, with no final slash. */
export function bucketUrl({ bucket, endpoint, isVirtualHosted }: BucketSettings, region: string): string {
  const base = endpoint ?? `https://s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
  return isVirtualHosted ? base.replace("://", `://${bucket}.`) : `${base}/${bucket}`;
}

function credentialsIn(valueOf: Env, names: string[], where = ""): Credentials | null {
  const [keyId, secret, token] = names.map(valueOf);
  if (!keyId && !secret) return null;
  if (!keyId || !secret) {
    throw usage(`Cannot use ${names[keyId ? 0 : 1]}${where}: it needs ${names[keyId ? 1 : 0]} too`);
  }
  const wrong = [keyId, secret, token].findIndex((value) => value && /^["'].*["']$|[^ -~]/s.test(value));
  if (wrong >= 0) {
    throw usage(`Cannot use ${names[wrong]}${where}: it must be the value alone, on one line, without quotes`);
  }
  return { keyId, secret, token: token || null };
}

/** `sought` says where the profile was looked for. */
function readProfile(env: Env): { name: string; profile: Section; services: Section; sought: string } {
  const chosen = env("AWS_PROFILE") ?? env("AWS_DEFAULT_PROFILE");
  const name = chosen ?? "default";
  const configFile = env("AWS_CONFIG_FILE") ?? "~/.aws/config";
  const keysFile = env("AWS_SHARED_CREDENTIALS_FILE") ?? "~/.aws/credentials";
  const [config, keys] = [sectionsOf(configFile, env), sectionsOf(keysFile, env)];
  const sought = `[${name}] in ${keysFile} or [${name === "default" ? name : `profile ${name}`}] in ${configFile}`;
  const found = [name === "default" ? config.get(name) : undefined, config.get(`profile ${name}`), keys.get(name)];
  if (name !== "default" && !found.some(Boolean)) {
    throw usage(`Cannot use AWS_PROFILE: there is no profile "${name}", as ${sought}`);
  }
  const profile = new Map(found.flatMap((section) => [...section ?? []]));
  return { name, profile, services: config.get(`services ${profile.get("services")}`) ?? new Map(), sought };
}

/** One of AWS's INI files. A key that is indented under an empty one, as under `s3 =`, is named `s3.KEY`. */
function sectionsOf(file: string, env: Env): Map<string, Section> {
  const sections = new Map<string, Section>();
  const home = env(Deno.build.os === "windows" ? "USERPROFILE" : "HOME");
  const path = /^~[\\/]/.test(file) ? home && join(home, file.slice(2)) : file;
  // People switch a file off by naming the null device.
  if (!path || path === "/dev/null" || !existsSync(path)) return sections;
  let section: Section = new Map();
  let parent = "";
  for (const line of readLocalText(path).split(/\r\n?|\n/)) {
    const name = /^\s*\[([^\]]*)\]/.exec(line)?.[1]?.trim().replace(/\s+/, " ").replace(/ "(.*)"$/, " $1");
    if (name !== undefined) {
      sections.set(name, section = sections.get(name) ?? new Map());
      parent = "";
    }
    const [, indent, key, value] = /^(\s*)(\w+)\s*=(.*)$/.exec(line.replace(/\s[#;].*/, "")) ?? [];
    if (key === undefined) continue;
    if (!indent) parent = value!.trim() ? "" : `${key.toLowerCase()}.`;
    if (value!.trim()) section.set((indent ? parent : "") + key.toLowerCase(), value!.trim());
  }
  return sections;
}
