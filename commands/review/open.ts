import { AnnalsError, usage } from "../../lib/base/errors.ts";
import { Desk } from "../../review/run/desk.ts";
import { serve } from "../../review/run/serve.ts";
import { loadSession } from "../../review/state/session.ts";
import type { Call } from "../cli/command.ts";
import { dispatchOptionsOf } from "./run.ts";

const MAX_PORT = 65_535;

/** `annals review open`. It serves until it is stopped. */
export async function run(call: Call): Promise<void> {
  const [folder, port] = [call.arg(0), call.count("port")];
  if (port !== undefined && port > MAX_PORT) {
    throw usage(`Cannot use --port: it must be at most ${MAX_PORT}, received ${port}`);
  }
  const desk = new Desk({ folder, room: call.text("room"), dispatch: dispatchOptionsOf(call) });
  await loadSession(folder);
  // The pages on disk may be another version's. If the room has changed, the overview offers to scan it again.
  await desk.refresh().catch((error) => {
    if (!(error instanceof AnnalsError)) throw error;
    call.out.warn(`annals: ${error.message}`);
  });
  const { url, server } = await serve(desk, { port });
  if (call.has("json")) call.out.json({ url });
  else {
    call.out.line(`Open ${url}`);
    call.out.line("Whoever has that address on this machine can read the run and decide. Press Ctrl-C to stop.");
  }
  call.out.flush();
  // Whatever stops this is met again, and reported, by the action that needs the text.
  await desk.prepare().catch(() => {});
  await server.finished;
}
