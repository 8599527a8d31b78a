/** Splits a catalog's URL into what may be shown and what is secret, and decides who may be sent the secrets. */

import { damaged, usage } from "../base/errors.ts";
import { toBase64, toBytes } from "../base/bytes.ts";
import { checkPath } from "./store.ts";

/** A remote catalog. */
export interface Address {
  /** Its URL, with no credentials, query or final slash. */
  location: string;
  /** The query that goes with every request, without its `?`. Secret. */
  query: string;
  /** The `Authorization` header. Secret. */
  authorization: string | null;
  /** The URL of its Azure container or S3 bucket, which `location` starts with, or null for a plain URL. */
  container: string | null;
  /** A file of certificates to trust for this host. */
  caBundle?: string;
}

/** Reads an environment variable. */
export type Env = (name: string) => string | undefined;

const AZURE_HOST = /^[a-z\d-]+\.blob\.core\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)$/;
const LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "[::1]"];
const AZURITE_ACCOUNT = "/devstoreaccount1";
const ENDPOINT_VARIABLE = "AZURE_STORAGE_SERVICE_ENDPOINT";
/** Shorter values, such as `sp=r`, turn up in any URL by chance. */
const MIN_SECRET_LENGTH = 8;

/** Reads a catalog's URL. No message repeats it, since it may hold a secret. */
export function parseAddress(text: string, env: Env): Address {
  const url = parseUrl(text, "the catalog's URL");
  const location = withoutSecrets(url);
  const query = url.search.slice(1);
  const endpoint = endpointOf(url, env);
  const credentials = endpoint === null ? null : azureCredentials(url, env);
  if (endpoint === null || !credentials) {
    return { location, query, authorization: basicAuthorization(url), container: null };
  }

  if (url.protocol !== "https:" && !LOOPBACK_HOSTS.includes(url.hostname)) {
    throw usage(`Cannot open ${location}: an Azure token is sent only over https`);
  }
  const name = location.slice(endpoint.length + 1).split("/")[0];
  if (!name) throw usage(`Cannot open ${location}: it names no container. Use ${endpoint}/CONTAINER[/PREFIX]`);
  return { location, ...credentials, container: `${endpoint}/${name}` };
}

/** Reads a web address. `name` stands for it in messages. */
export function parseUrl(text: string, name: string): URL {
  if (!URL.canParse(text)) throw usage(`Cannot use ${name}: it is not a valid URL`);
  const url = new URL(text);
  if (url.protocol !== "https:" && url.protocol !== "http:") {
    throw usage(`Cannot use ${name}: it must start with https:// or http://, and starts with ${url.protocol}//`);
  }
  return url;
}

/** A URL with no credentials, query or final slash. */
export function withoutSecrets(url: URL): string {
  return url.origin + url.pathname.replace(/\/+$/, "");
}

/** The URL of the Azure storage account that `url` is in, if it is in one. */
function endpointOf(url: URL, env: Env): string | null {
  if (AZURE_HOST.test(url.hostname)) return url.origin;
  const named = env(ENDPOINT_VARIABLE);
  const endpoints = named ? [withoutSecrets(parseUrl(named, ENDPOINT_VARIABLE))] : [];
  if (LOOPBACK_HOSTS.includes(url.hostname)) endpoints.push(url.origin + AZURITE_ACCOUNT);
  return endpoints.find((endpoint) => `${withoutSecrets(url)}/`.startsWith(`${endpoint}/`)) ?? null;
}

function azureCredentials(url: URL, env: Env): Pick<Address, "query" | "authorization"> | null {
  if (url.searchParams.has("sig")) return { query: url.search.slice(1), authorization: null };
  const sas = env("AZURE_STORAGE_SAS_TOKEN")?.trim().replace(/^\?/, "");
  if (sas) {
    if (!/^[!$-~]+$/.test(sas) || !new URLSearchParams(sas).has("sig")) {
      throw usage('Cannot use AZURE_STORAGE_SAS_TOKEN: it must be a query with a "sig", without quotes or spaces');
    }
    return { query: sas, authorization: null };
  }
  const bearer = env("AZURE_STORAGE_BEARER_TOKEN")?.trim().replace(/^Bearer +/i, "");
  if (!bearer) return null;
  if (!/^[\w.~+/=-]+$/.test(bearer)) {
    throw usage("Cannot use AZURE_STORAGE_BEARER_TOKEN: it must be the token alone, without quotes or spaces");
  }
  return { query: "", authorization: `Bearer ${bearer}` };
}

function basicAuthorization({ username, password }: URL): string | null {
  return username || password ? `Basic ${toBase64(toBytes(unescaped(`${username}:${password}`)))}` : null;
}

/** Undoes percent-encoding. A `%` that starts no escape stands for itself, as it does to a server. */
export function unescaped(text: string): string {
  return new URLSearchParams(`v=${text.replace(/[+&]/g, encodeURIComponent)}`).get("v")!;
}

/** The URL of one of the catalog's objects, without credentials. */
export function objectUrl({ location }: Address, path: string): string {
  return `${location}/${encodedPath(path)}`;
}

/** Percent-encodes all but letters, digits and `-._~`. */
export function uriEncoded(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** An object's path as a URL has it. */
export function encodedPath(path: string): string {
  checkPath(path);
  if (/\p{Surrogate}/u.test(path)) throw damaged(`Cannot use the path ${JSON.stringify(path)}: it is not Unicode`);
  return path.split("/").map(uriEncoded).join("/");
}

/** Whether `url` is on the catalog's own host, and so may be sent its credentials. A move up to https is allowed. */
export function isOwnHost({ location }: Address, url: URL): boolean {
  const own = new URL(location);
  return url.origin === own.origin || (url.protocol === "https:" && url.host === own.host);
}

/**
 * What to ask for in order to reach `url`: on the catalog's own host with its query, and elsewhere without, even if a
 * redirect has repeated it. Null if a secret is in `url` in some other form.
 */
export function requestUrl(address: Address, url: URL): string | null {
  if (address.query === "") return url.origin + url.pathname + url.search;
  const own = new URLSearchParams(address.query);
  const pairs = url.search.slice(1).split("&").filter((pair) => {
    const [name, value] = [...new URLSearchParams(pair)][0] ?? [];
    return name !== undefined && !own.getAll(name).includes(value!);
  });
  const isOwn = isOwnHost(address, url);
  const query = [isOwn ? address.query : "", ...pairs].filter(Boolean).join("&");
  const href = url.origin + url.pathname + (query && `?${query}`);
  if (isOwn) return href;
  const forms = [href, unescaped(href), unescaped(unescaped(href))];
  const secrets = [...own].map(([name, value]) => value || name).filter(({ length }) => length >= MIN_SECRET_LENGTH);
  return secrets.some((secret) => forms.some((form) => form.includes(secret))) ? null : href;
}
