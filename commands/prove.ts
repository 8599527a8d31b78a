import { parseAnchor } from "../lib/anchor/anchor.ts";
import { formatProof } from "../lib/anchor/proof.ts";
import { prove, type ProveOptions } from "../lib/anchor/prove.ts";
import { usage } from "../lib/base/errors.ts";
import { reading } from "../lib/format/shape.ts";
import { parseWhen } from "../lib/read/when.ts";
import type { Store } from "../lib/store/store.ts";
import { clockOf, observerOf, storeOf } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { readAnchorAt, readSigner } from "./cli/key_files.ts";

/** Prints one record, with the proof that an anchor covers it. */
export async function run(call: Call): Promise<void> {
  const when = parseWhen(call.arg(1));
  const store = await storeOf(call);
  const { proof, version } = await prove(store, { ...observerOf(call), ...await anchorOf(call, store), when });
  if (!call.has("json")) return call.out.bytes(formatProof(proof));
  const { restore_epoch, seq, record_sha256 } = version;
  const { index, anchor: { origin, size } } = proof;
  call.out.json({ origin, size, index, restore_epoch, seq, record_sha256, proof: formatProof(proof) });
}

/** The anchor that `--anchor` names, or a new one signed with `--key`. */
async function anchorOf(call: Call, store: Store): Promise<Pick<ProveOptions, "anchor" | "entries">> {
  const [anchorPath, keyPath] = [call.text("anchor"), call.text("key")];
  if (anchorPath && !keyPath) {
    const { text, path } = await readAnchorAt(anchorPath, { env: call.host.env });
    return { anchor: reading(path, () => parseAnchor(text)) };
  }
  if (anchorPath || !keyPath) throw usage('Cannot run "prove": give either --anchor FILE or --key FILE');
  const { anchorHistory } = await import("../lib/anchor/sign.ts");
  return anchorHistory(store, { ...observerOf(call), ...clockOf(call), signer: await readSigner(keyPath) });
}
