import type { Observer } from "../base/progress.ts";
import { DiskStore } from "./disk.ts";
import type { Timing } from "./http/request.ts";
import { isUrl } from "../base/location.ts";
import type { Store } from "./store.ts";

/** What opening a store may need from outside. */
export interface OpenOptions extends Observer {
  /** Reads an environment variable, for credentials. */
  env?(name: string): string | undefined;
  /** How patient to be with a remote store. */
  timing?: Partial<Timing>;
}

/**
 * The store for a catalog's location as a user gives it: a folder, a plain URL, `s3://` or an Azure container's URL.
 *
 * @example
 * ```ts
 * const site = await openStore("site", { env: (name) => Deno.env.get(name) });
 * ```
 */
export async function openStore(
  location: string,
  { env = () => undefined, timing, onNotice }: OpenOptions = {},
): Promise<Store> {
  if (!isUrl(location)) return new DiskStore(location, { onNotice });
  if (/^\s*s3:/i.test(location)) {
    const settings = (await import("./s3/settings.ts")).bucketSettings(location, env);
    return new (await import("./s3/s3.ts")).S3Store(settings, timing);
  }
  const address = (await import("./address.ts")).parseAddress(location, env);
  if (address.container === null) return new (await import("./http/http.ts")).HttpStore(address, { timing, onNotice });
  return new (await import("./azure/azure.ts")).AzureStore(address, timing);
}
