/** The catalog lock on Azure: a lease on the blob `LOCK`. */

import { objectUrl } from "../address.ts";
import { type LeaseTerms, LOCK_OBJECT } from "../cloud/lease.ts";
import type { Client } from "../http/request.ts";
import { call } from "./service.ts";

const HELD_CODES = ["LeaseAlreadyPresent", "LeaseIsBreakingAndCannotBeAcquired"];
const LOST_CODES = [
  "BlobNotFound",
  "LeaseIdMismatchWithLeaseOperation",
  "LeaseNotPresentWithLeaseOperation",
  "LeaseIsBrokenAndCannotBeRenewed",
  "LeaseIsBreakingAndCannotBeAcquired",
  "LeaseLost",
];

/** The requests of one holder. */
export function blobLease(client: Client): LeaseTerms {
  const url = objectUrl(client.address, LOCK_OBJECT);
  // Chosen here, so that a request whose reply was lost can be repeated.
  const id = crypto.randomUUID();
  const send = async (action: keyof LeaseTerms, expected: string[]): Promise<string | null> => {
    const terms: Record<string, string> = action === "acquire"
      ? { "x-ms-proposed-lease-id": id, "x-ms-lease-duration": `${client.timing.leaseMs / 1000}` }
      : { "x-ms-lease-id": id };
    const headers = { "x-ms-lease-action": action, ...terms };
    return (await call(client, { method: "PUT", url: `${url}?comp=lease`, headers, expected })).code;
  };
  return {
    async acquire(): Promise<boolean> {
      const code = await send("acquire", [...HELD_CODES, "BlobNotFound"]);
      if (code !== "BlobNotFound") return code === null;
      await call(client, {
        method: "PUT",
        url,
        headers: { "x-ms-blob-type": "BlockBlob", "if-none-match": "*" },
        expected: ["BlobAlreadyExists", "ConditionNotMet", "LeaseIdMissing"],
      });
      return await send("acquire", HELD_CODES) === null;
    },
    renew: async () => await send("renew", LOST_CODES) === null,
    release: async () => await send("release", LOST_CODES) === null,
  };
}
