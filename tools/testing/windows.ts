/** Runs annals under those of Windows' rules that it depends on, on any system: `deno run -A windows.ts COMMAND …`. */

Object.defineProperty(Deno, "build", { value: { ...Deno.build, os: "windows" } });

const { renameSync } = Deno;
Object.assign(Deno, {
  // Windows has a signal that other systems lack.
  addSignalListener(): void {},
  removeSignalListener(): void {},
  renameSync(from: string, to: string): void {
    let mode = 0o200;
    try {
      mode = Deno.lstatSync(to).mode ?? mode;
    } catch {
      // Nothing is in the way.
    }
    if ((mode & 0o200) === 0) throw new Deno.errors.PermissionDenied("Access is denied. (os error 5)");
    renameSync(from, to);
  },
});

const { main } = await import("../../main.ts");
const { writeAll } = await import("../../lib/base/local.ts");
const [stdout, stderr] = [Deno.stdout, Deno.stderr].map((stream) => ({
  isTerminal: false,
  write: (bytes: Uint8Array): void => writeAll(stream, bytes),
}));
Deno.exit(await main(Deno.args, { stdout: stdout!, stderr: stderr!, env: (name) => Deno.env.get(name) }));
