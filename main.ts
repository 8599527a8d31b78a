import type { Host, Sink } from "./commands/cli/command.ts";
import { Output, ReaderGone } from "./commands/cli/output.ts";
import { parseCommandLine } from "./commands/cli/parse.ts";
import { AnnalsError, type Failure } from "./lib/base/errors.ts";
import { handleInterrupts, unlessInterrupted } from "./lib/base/interrupt.ts";
import { ioFailure, writeAll } from "./lib/base/local.ts";

const EXIT_CODES: Record<Failure, number> = { damaged: 1, usage: 2, refused: 3, unfinished: 4 };

/** Runs one command line and returns its exit code. */
export async function main(argv: string[], host: Host): Promise<number> {
  const out = new Output(host);
  try {
    const { run, ...parsed } = await parseCommandLine(argv);
    const outcome = await run({
      ...parsed,
      out,
      host,
      annals: (argv, inner = host) => {
        out.flush();
        return main(argv, inner);
      },
    });
    out.flush();
    return outcome ? EXIT_CODES[outcome] : 0;
  } catch (error) {
    if (error instanceof ReaderGone) return 0;
    await unlessInterrupted();
    const known = error instanceof AnnalsError;
    const message = withoutUrlSecrets(known ? error.message : `Cannot finish, because of a fault in annals: ${error}`);
    const exitCode = EXIT_CODES[known ? error.failure : "unfinished"];
    try {
      out.warn(`annals: ${message}`);
      if (!known && host.env("ANNALS_DEBUG")) (error as Error).stack?.split("\n").forEach((line) => out.warn(line));
      if (wantsJson(argv)) out.jsonError({ code: known ? error.failure : "internal", exit_code: exitCode, message });
    } catch {
      // There is nowhere left to print; the exit code still tells.
    }
    return exitCode;
  }
}

/** Whether `--json` is among the flags, of a command line that may be too wrong to parse. */
function wantsJson(argv: string[]): boolean {
  return argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined).includes("--json");
}

/** A usage error repeats the argument at fault, which may be a URL with a password or a token. */
function withoutUrlSecrets(message: string): string {
  return message.replace(/(https?:\/\/)(?:[^\s/"]*@)?([^\s?"]*)(?:\?[^\s"]*)?/gi, "$1$2")
    .replace(/(s3:\/\/)[^\s/":]*:[^\s"@]*@/gi, "$1");
}

function standardStream(stream: typeof Deno.stdout): Sink {
  return {
    isTerminal: stream.isTerminal(),
    write(bytes: Uint8Array): void {
      try {
        writeAll(stream, bytes);
      } catch (error) {
        // A lost warning must not stop a commit halfway.
        if (stream !== Deno.stdout) return;
        throw error instanceof Deno.errors.BrokenPipe ? new ReaderGone() : ioFailure("print the result", error);
      }
    },
  };
}

if (import.meta.main) {
  const host = {
    stdout: standardStream(Deno.stdout),
    stderr: standardStream(Deno.stderr),
    env: (name: string) => Deno.env.get(name),
  };
  handleInterrupts();
  Deno.exit(await main(Deno.args, host));
}
