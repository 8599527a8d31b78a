import { formatVerifier } from "../lib/anchor/keys.ts";
import { formatNote } from "../lib/anchor/note.ts";
import { anchorHistory, anchorSince } from "../lib/anchor/sign.ts";
import { toBase64 } from "../lib/base/bytes.ts";
import { usage } from "../lib/base/errors.ts";
import { writeLocal } from "../lib/base/local.ts";
import { encodePin } from "../lib/format/pin.ts";
import { clockOf, observerOf, storeOf } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { readPin, readSigner } from "./cli/key_files.ts";

/** Prints a signed anchor for the whole history so far. */
export async function run(call: Call): Promise<void> {
  const keyPath = call.text("key");
  if (!keyPath) throw usage('Cannot run "anchor": --key FILE is missing. "annals keygen" makes one.');
  const signer = await readSigner(keyPath);
  const options = { ...observerOf(call), ...clockOf(call), signer, origin: call.text("origin") };
  const [store, pinPath] = [await storeOf(call), call.text("pin")];
  const made = pinPath === undefined
    ? await anchorHistory(store, options)
    : await anchorSince(store, { ...options, pin: await readPin(pinPath) });
  if ("pin" in made) await writeLocal(pinPath!, encodePin(made.pin));
  const { origin, size, root, note } = made.anchor;
  const anchor = formatNote(note);
  if (!call.has("json")) return call.out.bytes(anchor);
  const { restore_epoch, seq } = "pin" in made ? made.pin : made.entries.links.at(-1)!;
  const verifier = formatVerifier(signer);
  call.out.json({ origin, size, restore_epoch, seq, tree_hash: toBase64(root), verifier, anchor });
}
