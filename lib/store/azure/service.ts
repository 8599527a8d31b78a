/** Azure Blob Storage's REST conventions: its version header, its error codes and its listings. */

import { present } from "../../base/assert.ts";
import { unescaped } from "../address.ts";
import { bodyText, type Page, quotedEtag, xmlField } from "../cloud/listing.ts";
import { type Client, type Reply, type Request, RequestFailure, statusFailure } from "../http/request.ts";

const API_VERSION = "2021-12-02";

/** An answer from the service. `code` is its error code, and null after a success. Only a GET leaves a body to read. */
export interface Answer extends Reply {
  code: string | null;
}

/** A request, with the error codes that its caller deals with. */
export interface Call extends Request {
  expected?: string[];
}

/** Makes one attempt. Different errors share a status, so only the code is trusted to tell them apart. */
export async function call(client: Client, { expected = [], ...request }: Call): Promise<Answer> {
  const reply = await client.send({ ...request, headers: { ...request.headers, "x-ms-version": API_VERSION } });
  const isSuccess = reply.status >= 200 && reply.status < 300;
  const isDone = isSuccess && reply.headers.has("x-ms-request-id");
  if (!isDone || request.method !== "GET") await reply.discard();
  if (isDone) return { ...reply, code: null };
  if (isSuccess) throw new RequestFailure("the answer did not come from Azure Blob Storage", 0);
  const code = /^\w{1,64}$/.exec(reply.headers.get("x-ms-error-code") ?? "")?.[0];
  if (code && expected.includes(code) && reply.status < 500) return { ...reply, code };
  const hint = reply.status === 401 || reply.status === 403 ? " (check the token's expiry and permissions)" : "";
  throw statusFailure(reply, (code ? ` ${code}` : "") + hint);
}

/** One attempt to read a page of the direct children of one of the catalog's folders. */
export async function blobPage(client: Client, { folder, marker }: { folder: string; marker: string }): Promise<Page> {
  const { location, container } = client.address;
  const top = unescaped(location.slice(present(container, "the container").length + 1));
  const prefix = (top && `${top}/`) + (folder && `${folder}/`);
  const url = `${container}?restype=container&comp=list&delimiter=%2F&prefix=${encodeURIComponent(prefix)}` +
    (marker && `&marker=${encodeURIComponent(marker)}`);
  const xml = await bodyText(await call(client, { method: "GET", url }));
  const end = /<NextMarker\s*(?:\/>|>[^<]*<\/NextMarker>)\s*<\/EnumerationResults>\s*$/.exec(xml);
  if (!end) throw new RequestFailure("a page of the listing is not complete", 0);
  const entries: Page["entries"] = [];
  for (const [, kind, element = ""] of xml.matchAll(/<(Blob|BlobPrefix)>(.*?)<\/\1>/gs)) {
    const [text = "", etag, size] = ["Name", "Etag", "Content-Length"].map((name) => xmlField(element, name));
    const path = /<Name[^>]*Encoded="true"/.test(element) ? unescaped(text) : text;
    if (!path.startsWith(prefix) || (kind === "Blob" && !(etag && size))) {
      throw new RequestFailure("a page of the listing cannot be understood");
    }
    const properties = kind === "Blob" ? { etag: quotedEtag(etag!), sizeBytes: Number(size) } : null;
    entries.push([path.slice(prefix.length).replace(/\/$/, ""), properties]);
  }
  return { entries, nextMarker: xmlField(end[0], "NextMarker") ?? "" };
}
