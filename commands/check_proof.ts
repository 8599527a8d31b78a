import { keyLabel } from "../lib/anchor/keys.ts";
import { checkProof, parseProof } from "../lib/anchor/proof.ts";
import { toText } from "../lib/base/bytes.ts";
import { counted } from "../lib/base/counted.ts";
import { damaged, usage } from "../lib/base/errors.ts";
import { isFinding, orFinding } from "../lib/base/findings.ts";
import { sha256 } from "../lib/base/hash.ts";
import { shortName } from "../lib/format/paths.ts";
import { decodeRecord } from "../lib/format/record.ts";
import { reading } from "../lib/format/shape.ts";
import { stateChanges } from "../lib/read/changes.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { readSaved, readVerifier } from "./cli/key_files.ts";
import { printChanges, sideEffect } from "./cli/print.ts";

/** Checks a proof with no catalog, and prints the record that it proves. */
export async function run(call: Call): Promise<Outcome | void> {
  const { out } = call;
  const [path, verifierKey] = [call.arg(0), call.text("verifier")];
  if (!verifierKey) throw usage('Cannot run "check-proof": --verifier KEY is missing');
  const [text, verifier] = [readSaved(path), readVerifier(verifierKey)];
  const proof = await orFinding("anchor-invalid", path, async () => {
    const proof = parseProof(text);
    await checkProof(proof, verifier);
    return { ...proof, record: reading("its record", () => decodeRecord(proof.entry)) };
  });
  if (isFinding(proof)) {
    if (!call.has("json")) throw damaged(`Cannot accept the proof ${path}: ${proof.message}`);
    out.json({ ok: false, message: proof.message });
    return "damaged";
  }

  const { entry, index, record, anchor: { origin, size } } = proof;
  const record_sha256 = sha256(entry);
  if (call.has("json")) {
    // The record goes out as it was stored, since encoding it again could change its numbers.
    const fields = JSON.stringify({ ok: true, origin, size, index, record_sha256 }).slice(0, -1);
    return out.line(`${fields},"record":${toText(entry).replace(/[\t\r]/g, " ")}}`);
  }
  const { actor, reason } = record.event;
  out.line(`OK: version ${shortName(record)} of catalog ${record.catalog_id}`);
  out.table([
    ["  Anchor", `${origin}, with ${counted(size, "record")}`],
    ["  Signed by", keyLabel(verifier)],
    ["  Record", record_sha256],
    ["  Root", record.root_sha256],
    ["  Event", [record.created_at, sideEffect(record), actor, reason].filter(Boolean).join("  ")],
  ]);
  printChanges(out, stateChanges(record));
}
