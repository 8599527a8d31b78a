import { refused, unfinished } from "../../base/errors.ts";
import type { Observer } from "../../base/progress.ts";
import { ANCHOR_PATH, CATALOG_PATH, CURRENT_PATH } from "../../format/paths.ts";
import { cacheControlOf, SITE_PATH } from "../../format/published.ts";
import { type Address, objectUrl } from "../address.ts";
import type { Listed, Store } from "../store.ts";
import { RemoteReader } from "./download.ts";
import { Client, type Reply, RequestFailure, Slots, statusFailure, type Timing } from "./request.ts";
import { Screen, unlessErrorPage } from "./screen.ts";

/** Objects that are replaced in the ordinary course of things. */
const POINTERS = [CURRENT_PATH, CATALOG_PATH, ANCHOR_PATH];
/** Python's `http.server` queues five connections and drops the rest, each of which then waits a second or more. */
const SMALL_SERVER = /^SimpleHTTP\//;
const SMALL_SERVER_AT_ONCE = 4;

interface HttpOptions extends Pick<Observer, "onNotice"> {
  timing?: Partial<Timing>;
  /** See {@link Store.throughCaches}. */
  acceptsOld?: boolean;
}

/** A catalog on any static web host, for reading. */
export class HttpStore extends RemoteReader implements Store {
  readonly canList = false;
  readonly canWrite = false;
  #fewerSlots: Slots | null = null;
  #throughCaches?: HttpStore;

  constructor(address: Address, readonly options: HttpOptions = {}) {
    super(new Client(address, options.timing), new Screen(address.location));
  }

  throughCaches(): Store {
    if (this.options.acceptsOld) return this;
    return this.#throughCaches ??= new HttpStore(this.client.address, { ...this.options, acceptsOld: true });
  }

  list(folder: string): Promise<Listed[]> {
    return Promise.reject(unfinished(`Cannot list ${this.location}/${folder}: a plain URL has no listing`));
  }

  #refuse = (): Promise<never> =>
    Promise.reject(refused(`Cannot write to ${this.location}: a catalog at a plain URL is read-only`));
  readonly create: Store["create"] = this.#refuse;
  readonly copy: Store["copy"] = this.#refuse;
  readonly replace: Store["replace"] = this.#refuse;
  readonly delete: Store["delete"] = this.#refuse;
  readonly lock: Store["lock"] = this.#refuse;

  nowMs(): Promise<number> {
    return Promise.resolve(Date.now());
  }

  protected async get(path: string, headers: Record<string, string>): Promise<Reply | null> {
    const { acceptsOld } = this.options;
    // Many caches ignore `no-cache`, so where an old answer would mislead, each request has a URL that none has seen.
    const url = objectUrl(this.client.address, path) + (acceptsOld ? "" : `?annals=${crypto.randomUUID()}`);
    if (!acceptsOld || cacheControlOf(path) === "no-cache") headers = { ...headers, "cache-control": "no-cache" };
    const send = (): Promise<Reply> => this.client.send({ method: "GET", url, headers });
    const reply = await (this.#fewerSlots?.run(send) ?? send());
    if (SMALL_SERVER.test(reply.headers.get("server") ?? "")) this.#fewerSlots ??= new Slots(SMALL_SERVER_AT_ONCE);
    const ageSeconds = Number(reply.headers.get("age"));
    const isStale = !acceptsOld && ageSeconds > 0 && (reply.status === 404 || POINTERS.includes(path));
    if (!isStale && [200, 206, 416].includes(reply.status)) {
      const file = acceptsOld ? await unlessErrorPage(path, reply) : reply;
      if (file && acceptsOld && ageSeconds > 0 && [SITE_PATH, ANCHOR_PATH].includes(path)) this.#tellAge(ageSeconds);
      return file;
    }
    await reply.discard();
    if (isStale) {
      throw new RequestFailure(
        `a cache gave an answer that is ${ageSeconds}s old, which could hide a newer version. Use the origin's URL`,
      );
    }
    if (reply.status === 404 || (acceptsOld && reply.status === 403)) return null;
    throw statusFailure(reply, reply.status === 403 ? " (if the file is only absent, it must answer 404)" : "");
  }

  #tellAge(seconds: number): void {
    this.options.onNotice?.(`A cache answered for ${this.location}, so this may be the version of ${seconds}s ago.`);
    this.options.onNotice = undefined;
  }
}
