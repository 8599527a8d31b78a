/** Git repositories for tests. */

import { writeFiles } from "./cli.ts";

/** A repository that nobody's own settings affect. */
export class Repository {
  constructor(readonly path: string) {
    Deno.mkdirSync(path, { recursive: true });
    this.git("init", "--quiet", "--initial-branch=main");
  }

  /** The date of the commits that are made next. */
  date = "2020-01-01T00:00:00Z";

  /** Runs Git here, and returns what it prints. */
  git(...args: string[]): string {
    const env = {
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_COMMITTER_DATE: this.date,
      GIT_AUTHOR_DATE: "2001-01-01T00:00:00Z",
    };
    const who = ["-c", "user.name=publisher", "-c", "user.email=publisher@example.org"];
    const { success, stdout, stderr } = new Deno.Command("git", { args: [...who, ...args], cwd: this.path, env })
      .outputSync();
    if (!success) throw new Error(new TextDecoder().decode(stderr));
    return new TextDecoder().decode(stdout).trim();
  }

  /** Writes files, commits all that has changed at noon of `day` or at an instant, and returns the commit's id. */
  commit(day: string, files: Record<string, string | Uint8Array> = {}, subject = `Release of ${day}`): string {
    this.date = day.includes("T") ? day : `${day}T12:00:00Z`;
    writeFiles(this.path, files);
    this.git("add", "--all");
    this.git("commit", "--quiet", "--allow-empty", "--message", subject);
    return this.git("rev-parse", "HEAD");
  }
}
