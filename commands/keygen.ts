import { formatVerifier, generateSigner } from "../lib/anchor/keys.ts";
import type { Call } from "./cli/command.ts";
import { writeSigner } from "./cli/key_files.ts";

/** Makes a signing key, and prints its verifier key. */
export async function run(call: Call): Promise<void> {
  const [name, path] = [call.arg(0), call.arg(1)];
  const signer = await generateSigner(name);
  await writeSigner(path, signer);
  const verifier = formatVerifier(signer);
  if (call.has("json")) call.out.json({ name, path, verifier });
  else call.out.line(verifier);
}
